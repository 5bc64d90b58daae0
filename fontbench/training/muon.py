"""Muon (Jordan et al. 2024) for weight matrices, with Adam for all other parameters.

PyTorch's own Muon accepts neither convolution kernels nor a learning rate on the device.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.adam import adam

MOMENTUM, WEIGHT_DECAY = 0.95, 0.05
NEWTON_SCHULZ_STEPS, NEWTON_SCHULZ_COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Moves the singular values of each matrix in a batch close to 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


class Muon(Optimizer):
    """A parameter group with `is_matrix` gets Muon, computed in `dtype`. Any other group gets Adam."""

    def __init__(
        self, groups: Iterable[dict[str, Any]], betas: tuple[float, float], dtype: torch.dtype
    ) -> None:
        super().__init__(groups, {"betas": betas, "is_matrix": False, "fused": True, "capturable": False})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if parameters := [parameter for parameter in group["params"] if parameter.grad is not None]:
                (self._step_muon if group["is_matrix"] else self._step_adam)(parameters, group)

    def _get_buffers(self, parameters: list[Any], name: str, *, scalar: bool = False) -> list[Tensor]:
        for parameter in parameters:
            if name not in self.state[parameter]:
                self.state[parameter][name] = parameter.new_zeros(() if scalar else parameter.shape)
        return [self.state[parameter][name] for parameter in parameters]

    def _step_muon(self, parameters: list[Any], group: dict[str, Any]) -> None:
        gradients = [parameter.grad for parameter in parameters]
        momenta = self._get_buffers(parameters, "momentum")
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        nesterov_updates = torch._foreach_lerp(gradients, momenta, MOMENTUM)
        torch._foreach_mul_(parameters, 1 - WEIGHT_DECAY * group["lr"])
        by_shape: dict[torch.Size, list[int]] = defaultdict(list)
        for index, parameter in enumerate(parameters):
            by_shape[parameter.shape].append(index)
        for shape, indices in by_shape.items():
            matrices = torch.stack([nesterov_updates[index] for index in indices]).flatten(2)
            scale = group["lr"] * max(1, matrices.shape[1] / matrices.shape[2]) ** 0.5
            updates = orthogonalise(matrices.to(self._dtype)).float() * scale
            torch._foreach_sub_(
                [parameters[index] for index in indices], updates.reshape(-1, *shape).unbind()
            )

    def _step_adam(self, parameters: list[Any], group: dict[str, Any]) -> None:
        adam(
            parameters,
            [parameter.grad for parameter in parameters],
            self._get_buffers(parameters, "exp_avg"),
            self._get_buffers(parameters, "exp_avg_sq"),
            [],
            self._get_buffers(parameters, "step", scalar=True),
            fused=True,
            capturable=group["capturable"],
            amsgrad=False,
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            lr=group["lr"],
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )
