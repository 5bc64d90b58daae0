"""Transfers the shapes of the references' components to other characters, without segmenting any glyph.

Each anchor attends to the references' anchors that have a similar shape context, and takes their residual
displacement. A radical that occurs in one reference thus has that shape in every character.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from fontbench.protocol.components import ComponentTrees
from fontbench_redraw.registration import (
    compute_covariance,
    gaussian_kernel,
    predict_displacement,
    solve_gp_weights,
)

GRID_SPACINGS = (0.07, 0.16)  # of the shape context's two 5 x 5 grids
TEMPERATURE = 0.1
MATCH_PRECISION = 1e4
SAME_POSITION_BIAS = 1.0  # logit bias of a reference that has a component in the same position
MASK_BIAS = -50.0
QUERY_STRIDE = 2  # the GP interpolates between the anchors that attend


def compute_shape_context(centres: Tensor, anchors: Tensor) -> Tensor:
    """For each of `centres`, the density and orientation of the `anchors` around it."""
    positions = anchors[..., :2].mT.contiguous()
    offsets = (positions[:, :, None] - centres[..., :2].mT[..., None])[:, :, :, None].unbind(1)
    features = F.pad(anchors[..., 3:], (1, 0), value=1).mT.contiguous()[:, None, None]
    cells = torch.arange(-2.0, 3.0)[:, None]
    window = gaussian_kernel(cells.square(), 1.5)
    histograms = []
    for spacing in GRID_SPACINGS:
        columns, rows = (gaussian_kernel((axis / spacing - cells).square(), 0.6) * window for axis in offsets)
        histogram = ((columns[:, :, :, None] * features).flatten(2, 3) @ rows.mT).flatten(2)
        histograms.append(F.normalize(histogram, dim=2))
    return torch.cat([*histograms, centres[..., :2], 0.2 * centres[..., 3:]], 2)


class ComponentAttention:
    def __init__(self, characters: str, anchors: Tensor, residuals: Tensor, trees: ComponentTrees) -> None:
        """`anchors` are the layout's prediction for `characters`; `residuals` move them to the references."""
        self._characters, self._trees = characters, trees
        self._residuals = residuals.flatten(0, 1).T.contiguous()
        self._keys = torch.cat([compute_shape_context(chunk, chunk) for chunk in anchors.split(16)])
        self._squared_key_norms = self._keys.square().sum(2)

    def predict_residuals(self, characters: str, anchors: Tensor, *, leave_one_out: bool = False) -> Tensor:
        """With `leave_one_out`, a character does not attend to its own reference."""
        residuals, distances, centres = [], [], anchors[:, ::QUERY_STRIDE]
        for character, queries in zip(characters, compute_shape_context(centres, anchors), strict=True):
            reference_bias = self._compute_reference_bias(character, leave_one_out)
            bias = (reference_bias[:, None] - self._squared_key_norms / TEMPERATURE).flatten()
            logits = torch.addmm(bias, queries, self._keys.flatten(0, 1).T, alpha=2 / TEMPERATURE)
            max_logit = logits.amax(1, keepdim=True)
            weights = logits.sub_(max_logit).clamp_(min=-30).exp_()
            weight_sum = weights.sum(1, keepdim=True)
            residuals.append(F.linear(weights, self._residuals) / weight_sum)
            distances.append(queries.square().sum(1) - TEMPERATURE * (max_logit + weight_sum.log())[:, 0])
        covariance = compute_covariance(anchors, centres)
        precision = QUERY_STRIDE * (MATCH_PRECISION * (-2 * torch.stack(distances)).exp()).clamp(max=1e5)
        gp_weights = solve_gp_weights(covariance[:, :, ::QUERY_STRIDE], torch.stack(residuals), precision)
        return predict_displacement(covariance, gp_weights)

    def _compute_reference_bias(self, character: str, leave_one_out: bool) -> Tensor:
        get_components = self._trees.get_positioned_components
        components = get_components(character)
        return torch.tensor(
            [
                MASK_BIAS
                if leave_one_out and reference == character
                else SAME_POSITION_BIAS * (not components.isdisjoint(get_components(reference)))
                for reference in self._characters
            ]
        )
