"""Glyphs of several faces in one device tensor, so that a batch is one gather."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from fontbench.glyphs.store import FaceGlyphs, Pixels
from fontbench.glyphs.tensors import normalize_pixels, on_device, to_tensor
from fontbench.runtime.parallel import run_jobs

MAX_HOST_BYTES = 2**27
MAX_GPU_MEMORY_FRACTION = 0.15  # of the free memory

type Transform = Callable[[Pixels], Pixels]


def _read_glyphs(face: FaceGlyphs, characters: str, transform: Transform | None) -> Pixels:
    glyphs = face.read(characters)
    return glyphs if transform is None else np.stack([transform(glyph) for glyph in glyphs])


class DeviceGlyphStore:
    """Each glyph is read and transformed once. A store that does not fit is read from disk at every use."""

    def __init__(
        self,
        faces: Sequence[FaceGlyphs],
        device: torch.device,
        transform: Transform | None = None,
        *,
        preload: bool = False,
    ) -> None:
        """`preload` transforms all glyphs at the first use, on every core, instead of each on demand."""
        self._faces, self._device, self._transform, self._preload = faces, device, transform, preload
        self._characters = [face.characters for face in faces]
        self._offsets = list(accumulate(map(len, self._characters), initial=0))

    def gather(self, keys: Sequence[tuple[int, str]]) -> Tensor:
        """The image for each pair of a face index and a character."""
        rows = [self._offsets[face] + self._characters[face].index(character) for face, character in keys]
        if self._pixels is None:
            return to_tensor(self._read(keys), self._device)
        if missing := {row: key for row, key in zip(rows, keys, strict=True) if not self._is_loaded[row]}:
            pixels = on_device(self._read(list(missing.values())), self._device)
            self._pixels.index_copy_(0, on_device(list(missing), self._device), pixels)
            self._is_loaded[list(missing)] = True
        return normalize_pixels(self._pixels.index_select(0, on_device(rows, self._device)))

    def _read(self, keys: Sequence[tuple[int, str]]) -> Pixels:
        return np.concatenate([_read_glyphs(self._faces[face], c, self._transform) for face, c in keys])

    @cached_property
    def _pixels(self) -> Tensor | None:
        row_count, size = self._offsets[-1], self._faces[0].size
        capacity: float = MAX_HOST_BYTES
        if self._device.type == "cuda":
            capacity = MAX_GPU_MEMORY_FRACTION * torch.cuda.mem_get_info(self._device)[0]
        if row_count * size**2 > capacity:
            return None
        pixels = torch.empty((row_count, size, size), dtype=torch.uint8, device=self._device)
        self._is_loaded = np.full(row_count, self._preload)
        if self._preload:
            jobs = (partial(_read_glyphs, face, face.characters, self._transform) for face in self._faces)
            face_rows = iter(pixels.split([len(characters) for characters in self._characters]))
            worker_count = 1 if self._transform is None else -1
            run_jobs(jobs, worker_count, lambda glyphs: next(face_rows).copy_(torch.from_numpy(glyphs)))
        return pixels
