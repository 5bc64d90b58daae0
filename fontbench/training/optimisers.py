"""The optimisers of a run, and their learning rates."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from fontbench.config.schema import RecipeConfig
from fontbench.training.muon import Muon

ADAM_BETAS = 0.9, 0.99
MUON_RATE_RATIO = 12.5  # Muon's learning rate over Adam's
MUON_RANKS = range(16, 257)  # thinner matrices are input or output layers; wider ones cost too much


def build_optimisers(
    published: Mapping[str, Optimizer], config: RecipeConfig, matrices: Set[Tensor], dtype: torch.dtype
) -> Mapping[str, Optimizer]:
    """`config.optimiser` selects the algorithm, and `config.rate` sets the learning rate alone."""
    if config.optimiser == "published":
        _configure_published(list(published.values()), config.rate)
        return published
    optimisers: dict[str, Optimizer] = {}
    for name, optimiser in published.items():
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        rate = optimiser.param_groups[0]["lr"] if config.rate is None else config.rate
        if config.optimiser == "muon" and not matrices.isdisjoint(parameters):
            groups = [
                {"params": [p for p in parameters if p not in matrices], "lr": rate},
                {
                    "params": [p for p in parameters if p in matrices],
                    "lr": MUON_RATE_RATIO * rate,
                    "is_matrix": True,
                },
            ]
            optimisers[name] = Muon(groups, ADAM_BETAS, dtype)
        else:
            optimisers[name] = Adam(parameters, rate, ADAM_BETAS, fused=True)
    return optimisers


def find_hidden_matrices(generator: nn.Module) -> set[Tensor]:
    """The weights of the convolutions and linear layers that Muon suits."""
    weights = (
        parameter
        for module in generator.modules()
        if not isinstance(module, nn.Embedding)
        for name, parameter in module.named_parameters(recurse=False)
        if name == "weight" and parameter.ndim > 1
    )
    return {weight for weight in weights if min(len(weight), weight[0].numel()) in MUON_RANKS}


def _configure_published(optimisers: Sequence[Optimizer], rate: float | None) -> None:
    """`rate` is the first optimiser's. The others keep their published ratio to it."""
    first_rate = optimisers[0].param_groups[0]["lr"]
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            if rate is not None:
                group["lr"] = rate * (group["lr"] / first_rate)
            if isinstance(optimiser, Adam):
                group["fused"] = True  # the same update in one pass over the parameters


class OptimiserSet:
    def __init__(self, optimisers: Mapping[str, Optimizer]) -> None:
        self.by_name = optimisers
        self._base_rates = [float(group["lr"]) for group in self._list_groups()]

    def _list_groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self.by_name.values() for group in optimiser.param_groups]

    @property
    def is_capturable(self) -> bool:
        return all("capturable" in group for group in self._list_groups())

    def make_capturable(self, device: torch.device) -> None:
        """Moves the learning rates to the device, where a CUDA graph reads their current values."""
        for group in self._list_groups():
            group.update(capturable=True, lr=torch.tensor(group["lr"], device=device))

    def scale_learning_rates(self, scale: float) -> None:
        for group, base_rate in zip(self._list_groups(), self._base_rates, strict=True):
            if isinstance(group["lr"], Tensor):
                group["lr"].fill_(base_rate * scale)
            else:
                group["lr"] = float(base_rate * scale)

    def state_dict(self) -> dict[str, Any]:
        return {name: optimiser.state_dict() for name, optimiser in self.by_name.items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Hyperparameters stay this process's, since a run may resume with or without CUDA graphs."""
        for name, optimiser in self.by_name.items():
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state[name]["state"]})
