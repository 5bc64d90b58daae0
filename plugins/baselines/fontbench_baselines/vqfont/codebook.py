"""The VQ-VAE's quantiser, whose codes stand in for components."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench_baselines.common.attention import to_maps, to_tokens

COMMITMENT_WEIGHT = 0.25


class Codebook(nn.Module):
    def __init__(self, code_count: int, channels: int, *, normalise: bool = False) -> None:
        """With `normalise`, codes and the vectors that they replace have a root mean square of 1."""
        super().__init__()
        self.table = nn.Parameter(torch.empty(code_count, channels).uniform_(-0.01, 0.01))
        self._is_normalised = normalise

    def project(self, vectors: Tensor) -> Tensor:
        """Maps vectors, whose channels are axis 1, to the space of the codes."""
        if not self._is_normalised:
            return vectors
        return (F.normalize(vectors.float(), dim=1) * vectors.shape[1] ** 0.5).to(vectors.dtype)

    def get_codes(self) -> Tensor:
        return self.project(self.table)

    def quantise(self, maps: Tensor, *, revive: bool = False) -> tuple[Tensor, dict[str, Tensor]]:
        """The nearest code at each position, with a straight-through gradient, and the quantiser's losses.

        `revive` also pulls each code towards its nearest vector, so that unused codes get a gradient.
        """
        tokens, codes = to_tokens(maps), self.get_codes()
        vectors = tokens.flatten(0, 1).float()
        with torch.no_grad(), torch.autocast(maps.device.type, enabled=False):
            distances = vectors.square().sum(1, keepdim=True) + codes.square().sum(1) - 2 * vectors @ codes.T
        nearest = F.embedding(distances.argmin(1), codes)
        losses = {
            "codebook": F.mse_loss(nearest, vectors.detach()),
            "commitment": COMMITMENT_WEIGHT * F.mse_loss(vectors, nearest.detach()),
        }
        if revive:
            losses["revival"] = F.mse_loss(codes, vectors.detach()[distances.argmin(0)])
        return to_maps((vectors + (nearest - vectors).detach()).view_as(tokens), maps), losses
