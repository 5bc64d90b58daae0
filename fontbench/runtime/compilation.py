"""Compiles a generator's networks where they are called, so that every plugin gets it without any code.

Whether a call is compiled depends on that call alone, never on timing or on earlier calls. A resumed run
therefore computes exactly what an uninterrupted one does.
"""

import os
import shutil
import sysconfig
import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from fontbench.errors import UserError

# Output pixels above which compilation is amortised on a CPU. docs/performance.md has the timings.
MIN_TRAINING_PIXELS_TO_COMPILE, MIN_INFERENCE_PIXELS_TO_COMPILE = 16_000 * 128**2, 10_000 * 128**2
MIN_CPU_TRAINING_SIZE = 128  # image size in pixels; below it, compiled CPU steps are no faster
COMPILED_DEVICE_TYPES = ("cpu", "cuda")
C_COMPILERS = ("gcc", "clang")  # those that Triton looks for
_within_eager_call = False


def find_missing_requirement(device: torch.device) -> str | None:
    """The first thing that `torch.compile` needs on `device` and this machine lacks."""
    if device.type == "cuda":
        requirements: dict[str, object] = {
            "Triton": find_spec("triton"),
            "a C compiler": any(map(shutil.which, [os.environ["CC"]] if "CC" in os.environ else C_COMPILERS)),
        }
    else:
        requirements = {"a C++ compiler": shutil.which(os.environ.get("CXX", "g++"))}
    # Inductor's kernels and Triton's launchers are both built as Python extension modules.
    header = Path(sysconfig.get_path("include"), "Python.h")
    requirements[f"Python's development headers ({header})"] = header.is_file()
    return next((name for name, is_present in requirements.items() if not is_present), None)


def should_compile(requested: bool | None, device: torch.device, is_amortised: bool) -> bool:
    """`requested` is `trainer.compile`. None compiles on a CPU with a compiler, if the job amortises it."""
    if requested is None:
        # Not on CUDA, where compilation is untested.
        return is_amortised and device.type == "cpu" and find_missing_requirement(device) is None
    if requested and device.type not in COMPILED_DEVICE_TYPES:
        raise UserError(f"trainer.compile=true is not supported on {device.type}; omit it")
    if requested and (missing := find_missing_requirement(device)):
        raise UserError(f"trainer.compile=true needs {missing}; install that, or omit the option")
    return requested


def _forward_eager(module: nn.Module, *inputs: Any, **kwargs: Any) -> Any:
    return type(module).forward(module, *inputs, **kwargs)


def _forward_frozen(module: nn.Module, *inputs: Any) -> Any:
    """A separate function, because Dynamo caches compiled code per code object."""
    return _forward_eager(module, *inputs)


@cache
def _compile_function(function: Callable[..., Any]) -> Callable[..., Any]:
    # The cached functions are pure, so tracing through them is correct.
    warnings.filterwarnings("ignore", "Dynamo detected a call to a `functools.lru_cache`")
    torch.compiler.config.recompile_limit = 256  # all networks go through one function
    return torch.compile(function, dynamic=False)  # with dynamic shapes, the CPU's kernels are slow


class _CompilingForward:
    def __init__(self, module: nn.Module, batch_size: int, frozen: bool) -> None:
        self.module, self.batch_size, self.frozen = module, batch_size, frozen

    def __deepcopy__(self, memo: dict[int, Any]) -> MethodType:
        """A copy is fine-tuned on one font, which is too short to amortise compilation."""
        return MethodType(_forward_eager, deepcopy(self.module, memo))

    def __call__(self, *inputs: Any, **kwargs: Any) -> Any:
        global _within_eager_call
        if torch.compiler.is_compiling() or _within_eager_call or kwargs:
            return _forward_eager(self.module, *inputs, **kwargs)
        tensors = [tensor for tensor in tree_leaves(inputs) if tensor is not None]
        if not tensors or not all(isinstance(tensor, Tensor) for tensor in tensors):
            return _forward_eager(self.module, *inputs)  # its submodules may still be compiled
        # A leaf that requires grad indicates a gradient penalty, whose double backward cannot be compiled.
        needs_double_backward = any(tensor.is_leaf and tensor.requires_grad for tensor in tensors)
        if not needs_double_backward and tensors[0].ndim and len(tensors[0]) % self.batch_size == 0:
            if not self.frozen or torch.is_grad_enabled():
                return _compile_function(_forward_eager)(self.module, *inputs)
            compiled = _compile_function(_forward_frozen)
            with torch._inductor.config.patch(freezing=True):
                return compiled(self.module, *inputs)
        _within_eager_call = True
        try:
            return _forward_eager(self.module, *inputs)
        finally:
            _within_eager_call = False


def compile_networks(root: nn.Module, batch_size: int, *, frozen: bool = False) -> None:
    """Calls on a multiple of `batch_size` samples are compiled; any other size would recompile.

    `frozen` folds the weights into the code, so they must not change after the first call.
    """
    torch.compiler.reset()  # code for the networks of earlier runs would fill the cache
    for module in root.modules():
        if next(module.children(), None) is not None and type(module).forward is not nn.Module.forward:
            module.forward = _CompilingForward(module, batch_size, frozen)
