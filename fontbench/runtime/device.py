"""The device that a run computes on, and its precision."""

import ctypes
import platform
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch

from fontbench.errors import UserError
from fontbench.runtime import distributed


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool

    @classmethod
    def select(cls, device: str = "auto", precision: str = "auto") -> Hardware:
        available = _list_devices()
        is_distributed, has_cuda = distributed.get_world_size() > 1, "cuda:0" in available
        local_gpu = f"cuda:{distributed.get_local_rank()}"
        default = local_gpu if has_cuda else "cpu" if is_distributed else available[0]
        name = {"auto": default, "cuda": local_gpu}.get(device, device)
        if is_distributed and name != "cpu":
            if not has_cuda or name != local_gpu:
                choices = "cpu or cuda" if has_cuda else "cpu"
                raise UserError(f"each process needs its own device; use trainer.device={choices}")
            if name not in available:
                raise UserError(
                    f"there are more processes than this machine's {len(available) - 1} GPUs; "
                    "start fewer, or use trainer.device=cpu"
                )
        if name not in available:
            raise UserError(f"device {name} is not on this machine; choose from: {', '.join(available)}")
        selected = torch.device(name)
        _retain_freed_memory()  # also with a GPU, where the CPU still samples the batches
        if selected.type == "cuda":
            torch.accelerator.set_device_index(selected)
        return cls(selected, _has_bfloat16(selected) if precision == "auto" else precision == "bfloat16")

    def autocast(self) -> AbstractContextManager[object]:
        # No cache of cast weights: a step may use a network again after updating it.
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False)

    def __str__(self) -> str:
        name = self.device.type
        if name == "cuda":
            name = torch.cuda.get_device_name(self.device)
        elif name == "cpu":
            name = f"cpu x {torch.get_num_threads()}"
        if (world_size := distributed.get_world_size()) > 1:
            name = f"{world_size} processes of {name}"
        return f"{name}, {'bfloat16' if self.bfloat16 else 'float32'}"


def _list_devices() -> list[str]:
    """The names of the supported devices on this machine, accelerators first."""
    match torch.accelerator.current_accelerator(check_available=True):
        case torch.device(type="cuda"):
            return [*(f"cuda:{index}" for index in range(torch.accelerator.device_count())), "cpu"]
        case torch.device(type="mps"):
            return ["mps", "cpu"]
    return ["cpu"]


def _retain_freed_memory() -> None:
    """Otherwise glibc returns each large tensor's pages, and the next step faults them all in again."""
    if platform.libc_ver()[0] == "glibc":
        for option in (-1, -3):  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, in malloc.h
            ctypes.CDLL(None).mallopt(option, 2**30)


def _has_bfloat16(device: torch.device) -> bool:
    """Native support only: emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def get_peak_memory(device: torch.device) -> dict[str, int]:
    peaks = {}
    if sys.platform != "win32":
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        peaks["peak_memory_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit // 10**6
    if device.type == "cuda":
        peaks["peak_device_memory_mb"] = torch.cuda.max_memory_allocated(device) // 10**6
    return peaks


def get_inference_batch_size(device: torch.device, size: int) -> int:
    """A batch size whose activations fit a CPU's cache, or saturate a GPU, at `size` pixels."""
    return max(1, (8 if device.type == "cpu" else 256) * 128**2 // size**2)
