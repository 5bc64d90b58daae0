"""Gradient all-reduce and buffer broadcast, which keep the ranks' networks equal.

DistributedDataParallel expects one forward pass for each backward pass. Methods call their networks in any
order and update some of them several times a step, so gradients are averaged at each update instead.
"""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor, nn

from fontbench.runtime import distributed


def all_reduce_any(flags: Sequence[bool]) -> list[bool]:
    """For each flag, whether any rank has it set."""
    if distributed.get_world_size() == 1:
        return list(flags)
    counts = torch.tensor(flags, dtype=torch.int32)
    with distributed.translate_collective_errors() as dist:
        dist.all_reduce(counts)
    return counts.bool().tolist()


def _flatten_tensors(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors])


def _copy_from_flat(tensors: Sequence[Tensor], flat: Tensor) -> None:
    for tensor, values in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(values.view_as(tensor))


def average_gradients(parameters: Sequence[Tensor]) -> None:
    """A parameter that no rank used keeps no gradient, so that its optimiser skips it."""
    if distributed.get_world_size() == 1:
        return
    gradients = []
    used_flags = all_reduce_any([parameter.grad is not None for parameter in parameters])
    for parameter, is_used in zip(parameters, used_flags, strict=True):
        if is_used:
            parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            gradients.append(parameter.grad)
    if gradients:
        total = _flatten_tensors(gradients)
        with distributed.translate_collective_errors() as dist:
            dist.all_reduce(total)
        _copy_from_flat(gradients, total.div_(distributed.get_world_size()))


@torch.no_grad()
def broadcast_buffers(network: nn.Module) -> None:
    if distributed.get_world_size() == 1:
        return
    for _, group in groupby(sorted(network.buffers(), key=lambda b: str(b.dtype)), lambda b: b.dtype):
        buffers = list(group)
        flat = _flatten_tensors(buffers)
        with distributed.translate_collective_errors() as dist:
            dist.broadcast(flat, 0)
        _copy_from_flat(buffers, flat)
