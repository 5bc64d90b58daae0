"""Checks on a CPU that a method's step could be captured in a CUDA graph."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from fontbench.errors import FontbenchError
from fontbench.training.cuda_graph import list_tensors
from fontbench.training.state import TrainState

HOST_METHODS = {"cpu", "numpy", "tolist", "__array__"}
FACTORIES = {"arange", "eye", "full", "linspace", "ones", "rand", "randint", "randn", "triu_indices", "zeros"}
HOST_OPERATORS = {"_local_scalar_dense", "lift_fresh", "masked_select", "nonzero", "_unique2", "equal"}


def _raise_host_transfer(name: str) -> None:
    raise FontbenchError(f"train_step uses the host through {name}; avoid that, or set capturable = False")


class _FunctionCheck(TorchFunctionMode):
    """Sees the calls that reach no operator on a CPU, yet cross to the host on a GPU."""

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        if name in HOST_METHODS or (name in FACTORIES and "device" not in kwargs):
            _raise_host_transfer(name)
        return func(*args, **kwargs)


class _OperatorTrace(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple[str, list[object]]] = []

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        name = func.overloadpacket.__name__
        if name in HOST_OPERATORS:
            _raise_host_transfer(name)
        if name == "index" and any(index is not None and index.dtype == torch.bool for index in args[1]):
            _raise_host_transfer("a boolean mask")
        constants = [a.shape if isinstance(a, Tensor) else a for a in args if isinstance(a, Tensor | float)]
        self.calls.append((name, list(constants)))
        return func(*args, **(kwargs or {}))


@contextmanager
def _skip_optimiser_steps(state: TrainState) -> Iterator[None]:
    """On a CPU, optimisers read their step counts on the host."""
    with ExitStack() as patches:
        for optimiser in state.optimisers.values():
            patches.enter_context(patch.object(optimiser, "step"))
        yield


def check_capturable(state: TrainState) -> None:
    """Takes all remaining steps. Within one regime, each must run the same operators on the same shapes."""
    traces: dict[object, object] = {}
    train_step: Callable[..., None] = state.model.train_step

    def trace_step(batch: Any, step: Any) -> None:
        list_tensors(batch)
        if not traces:
            train_step(batch, step)  # fills lazy caches, as the eager steps before a capture do
        with _FunctionCheck(), _OperatorTrace() as trace:
            train_step(batch, step)
        if traces.setdefault(state.get_regime(step), trace.calls) != trace.calls:
            raise FontbenchError(
                f"step {state.completed_steps} runs other operators, shapes or constants than the one "
                "before it; keep them fixed, or set capturable = False"
            )

    with _skip_optimiser_steps(state), patch.object(state.model, "train_step", trace_step):
        while state.completed_steps < state.step_schedule.steps:
            state.step()
