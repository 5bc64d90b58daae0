"""Replays a method's whole step as one CUDA graph, since small networks are bound by kernel launches."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from typing import Any

import torch
from torch import Tensor

from fontbench.errors import FontbenchError
from fontbench.methods import Step

EAGER_STEP_COUNT = 3  # before each capture: they compile, tune cuDNN and create the optimisers' state

type TrainStep = Callable[[Any, Step], None]


def list_tensors(batch: Any) -> list[Tensor]:
    """The tensors of a batch, in a fixed order. A graph would freeze any other value."""
    if batch is None or isinstance(batch, Tensor):
        return [] if batch is None else [batch]
    if is_dataclass(batch):
        batch = [getattr(batch, field.name) for field in fields(batch)]
    if not isinstance(batch, dict | tuple | list):
        raise FontbenchError(f"a batch holds a {type(batch).__name__}; use tensors, or capturable = False")
    items = batch.values() if isinstance(batch, dict) else batch
    return [tensor for item in items for tensor in list_tensors(item)]


class _CapturedStep:
    def __init__(self, train_step: TrainStep, batch: Any, step: Step, **capture_options: Any) -> None:
        self._inputs, self._graph = list_tensors(batch), torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, **capture_options):
            train_step(batch, step)
            self._logged_values = torch.stack(list(step.logged.values()))
        self._logged_names = list(step.logged)

    def replay(self, batch: Any, step: Step) -> None:
        tensors = list_tensors(batch)
        if [tensor.shape for tensor in tensors] != [tensor.shape for tensor in self._inputs]:
            raise FontbenchError("a batch changed its shapes; keep them fixed, or set capturable = False")
        for static_input, tensor in zip(self._inputs, tensors, strict=True):
            static_input.copy_(tensor)
        self._graph.replay()
        step.logged.update(zip(self._logged_names, self._logged_values.clone(), strict=True))


class GraphedStep:
    """One graph for each regime: a range of steps that take the same Python branches."""

    def __init__(self, train_step: TrainStep) -> None:
        self._train_step, self._stream = train_step, torch.cuda.Stream()
        self._pool = torch.cuda.graph_pool_handle()  # no graph reads another's output, so they share memory
        self._step_counts: Counter[Hashable] = Counter()
        self._captured: dict[Hashable, _CapturedStep] = {}

    def __call__(self, batch: Any, step: Step, regime: Hashable) -> None:
        self._step_counts[regime] += 1
        if self._step_counts[regime] <= EAGER_STEP_COUNT:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._train_step(batch, step)
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if regime not in self._captured:
            self._captured[regime] = _CapturedStep(
                self._train_step, batch, step, stream=self._stream, pool=self._pool
            )
        self._captured[regime].replay(batch, step)
