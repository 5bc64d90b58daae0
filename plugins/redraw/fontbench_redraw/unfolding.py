"""Keeps a warp from folding a glyph.

Take any two anchors, and the line through them under the warp's best affine approximation. Along that line,
the result keeps their order and at least `MIN_STRETCH` of their distance. Such a map is strongly monotone,
and therefore injective: no stroke crosses another or collapses.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from fontbench_redraw.registration import (
    compute_covariance,
    compute_squared_distances,
    match_moments,
    predict_displacement,
)

MIN_STRETCH, TARGET_STRETCH = 0.25, 0.4  # guaranteed, and aimed at by the projections
MIN_AFFINE_STRETCH = 0.6
MIN_DISTANCE = 0.03  # in canvas widths; closer anchors are interpolated as one
PROJECTION_COUNT = 12
AFFINE_RIDGE = 0.05  # the anchors of 一 determine no vertical scale


def unfold_displacement(anchors: Tensor, displacement: Tensor) -> Tensor:
    """A displacement near `displacement` that does not fold. One that compresses little is unchanged."""
    positions = predicted = anchors[..., :2] + displacement
    affine = _fit_affine(anchors[..., :2], displacement)
    distances = compute_squared_distances(affine, affine).clamp_(min=0).sqrt_()
    inverse_distances = (distances > MIN_DISTANCE) / distances.clamp(min=MIN_DISTANCE)
    targets = TARGET_STRETCH * distances * (distances > MIN_DISTANCE)

    # Extrapolated parallel projections (Pierra, 1984), in the GP's metric, so that corrections are smooth.
    covariance = compute_covariance(anchors, anchors)
    for _ in range(PROJECTION_COUNT):
        violations = (targets - _project_offsets(positions, affine) * inverse_distances).relu_()
        weights = violations * inverse_distances
        forces = weights.sum(2, keepdim=True) * affine - weights @ affine
        direction = predict_displacement(covariance, forces.mT[..., None])
        step_size = violations.square_().sum((1, 2)) / (2 * (forces * direction).sum((1, 2)) + 1e-16)
        positions = positions + step_size[:, None, None] * direction
    positions = positions + match_moments(positions, predicted)  # or spreading would enlarge the glyph

    # Stretch is linear in the positions, and 1 for `affine`, so this blend gives the guarantee.
    compression = (1 - _project_offsets(positions, affine) * inverse_distances**2) * (inverse_distances > 0)
    blend = (1 - MIN_STRETCH) / compression.amax((1, 2), keepdim=True).clamp(min=1 - MIN_STRETCH)
    return affine.lerp(positions, blend) - anchors[..., :2]


def _fit_affine(positions: Tensor, displacement: Tensor) -> Tensor:
    """`positions` under the least-squares affine map, stretched to `MIN_AFFINE_STRETCH` in each direction."""
    centred = positions - positions.mean(1, keepdim=True)
    gram = centred.mT @ centred + AFFINE_RIDGE * torch.eye(2)
    jacobian = torch.eye(2) + torch.linalg.solve(gram, centred.mT @ displacement)
    stretches, axes = torch.linalg.eigh((jacobian + jacobian.mT) / 2)
    jacobian = jacobian + (axes * F.relu(MIN_AFFINE_STRETCH - stretches)[:, None]) @ axes.mT
    return centred @ jacobian + (positions + displacement).mean(1, keepdim=True)


def _project_offsets(a: Tensor, b: Tensor) -> Tensor:
    """(a[i] - a[j]) . (b[i] - b[j]) for every pair of anchors, as one matrix product."""
    products = (a * b).sum(2, keepdim=True)
    ones = torch.ones_like(products)
    return torch.cat([products, ones, -a, -b], 2) @ torch.cat([ones, products, b, a], 2).mT
