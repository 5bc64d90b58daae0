"""Gradient accumulation over the micro-batches of one step."""

from collections import Counter
from collections.abc import Hashable, Sequence

from torch import Tensor


class GradientAccumulator:
    """Keeps one sum for each `Step.update` call, since a step may update the same parameters twice."""

    def __init__(self, micro_batch_count: int = 1) -> None:
        self.micro_batch_count = micro_batch_count
        self._micro_batch_index = 0
        self._update_counts: Counter[Hashable] = Counter()
        self._sums: dict[Hashable, list[Tensor | None]] = {}

    def begin_micro_batch(self, index: int) -> None:
        self._micro_batch_index = index
        self._update_counts.clear()

    def accumulate(self, name: Hashable, loss: Tensor, parameters: Sequence[Tensor]) -> bool:
        """Returns True at the last micro-batch, when `parameters` hold the mean gradient."""
        if self.micro_batch_count == 1:
            loss.backward(inputs=parameters)
            return True
        self._update_counts[name] += 1
        key = name, self._update_counts[name]
        for parameter, gradient in zip(parameters, self._sums.pop(key, ()), strict=False):
            parameter.grad = gradient
        (loss / self.micro_batch_count).backward(inputs=parameters)
        if self._micro_batch_index == self.micro_batch_count - 1:
            return True
        self._sums[key] = [parameter.grad for parameter in parameters]
        for parameter in parameters:
            parameter.grad = None
        return False
