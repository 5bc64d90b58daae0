"""Memoises a slow network per image: controls repeat their images, and methods share the ground truth."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Iterable

from torch import Tensor

# 134 MB of Inception features: enough for FID and style accuracy to share 2,700 characters in six rows.
CAPACITY = 16_384


class ImageCache[T]:
    """Evicts the least recently used results."""

    def __init__(self, compute: Callable[[Tensor], Iterable[T]], capacity: int = CAPACITY) -> None:
        self._compute, self._capacity = compute, capacity
        self._results: OrderedDict[bytes, T] = OrderedDict()

    def __call__(self, images: Tensor) -> list[T]:
        while len(self._results) > self._capacity:
            self._results.popitem(last=False)
        keys = [hashlib.sha256(image.numpy().tobytes()).digest() for image in images]
        if missing_rows := {key: row for row, key in enumerate(keys) if key not in self._results}:
            self._results.update(
                zip(missing_rows, self._compute(images[list(missing_rows.values())]), strict=True)
            )
        for key in keys:
            self._results.move_to_end(key)
        return [self._results[key] for key in keys]
