"""Non-rigid point set registration of one glyph's skeleton to another's.

Glyphs are given as anchors, [glyphs, points, 5]. A displacement field is a Gaussian process (GP) over them,
whose covariance is higher within one connected component. No stroke is ever cut, added or dropped.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

# The GP prior's standard deviations and length scales, in canvas widths.
GLOBAL_STD, LOCAL_STD, COMPONENT_STD = 0.03, 0.015, 0.02
# The local kernel is anisotropic, so that straight strokes stay straight: a vertical displacement has the
# long length scale along a row, and a horizontal one along a column.
GLOBAL_LENGTH_SCALE, LONG_LENGTH_SCALE, SHORT_LENGTH_SCALE = 0.45, 0.24, 0.09
COARSE_TO_FINE_RADII = (0.11, 0.08, 0.06, 0.045, 0.035, 0.028, 0.022, 0.018, 0.015, 0.012)
REFINEMENT_RADII = (0.03, 0.02, 0.015)
MATCH_PRECISION, OUTLIER_WEIGHT = 2.5, 0.1


def disable_cpu_autocast() -> torch.autocast:
    """Geometry runs on the CPU, where bfloat16 would round positions to half a pixel."""
    return torch.autocast("cpu", enabled=False)


def gaussian_kernel(squared_distances: Tensor, sigma: float) -> Tensor:
    return (squared_distances * (-0.5 / sigma**2)).clamp_(min=-30).exp_()  # denormals are slow


def compute_squared_distances(a: Tensor, b: Tensor) -> Tensor:
    return torch.baddbmm(a.square().sum(2)[:, :, None] + b.square().sum(2)[:, None], a, b.mT, alpha=-2)


def compute_covariance(a: Tensor, b: Tensor) -> Tensor:
    """[glyphs, 2, points of a, points of b]: for the x and y displacements."""
    a, b = a.mT.contiguous(), b.mT.contiguous()  # so that each pass over the pairs is vectorised
    squared_offsets = (a[:, :2, :, None] - b[:, :2, None]).square_()
    global_term = gaussian_kernel(squared_offsets.sum(1, keepdim=True), GLOBAL_LENGTH_SCALE)
    anisotropy = (SHORT_LENGTH_SCALE / LONG_LENGTH_SCALE) ** 2
    local_term = gaussian_kernel(
        torch.add(squared_offsets, squared_offsets.flip(1), alpha=anisotropy), SHORT_LENGTH_SCALE
    )
    is_same_component = a[:, 2:3, :, None] == b[:, 2:3, None]
    local_variance = is_same_component * COMPONENT_STD**2 + LOCAL_STD**2
    return global_term.mul_(GLOBAL_STD**2).addcmul(local_term, local_variance)


def solve_gp_weights(covariance: Tensor, observed_displacement: Tensor, precision: Tensor) -> Tensor:
    """The weights of the posterior mean, from each anchor's observed displacement and its precision."""
    system = covariance.clone()
    system.diagonal(dim1=2, dim2=3).add_(1 / precision[:, None])
    return torch.linalg.solve(system, observed_displacement.mT[..., None])


def predict_displacement(covariance: Tensor, gp_weights: Tensor) -> Tensor:
    return (covariance @ gp_weights)[..., 0].mT


def displace_anchors(anchors: Tensor, displacement: Tensor) -> Tensor:
    return torch.cat([anchors[..., :2] + displacement, anchors[..., 2:]], 2)


def match_moments(anchors: Tensor, target: Tensor) -> Tensor:
    """The displacement that gives each glyph its target's mean and standard deviation."""
    std, mean = torch.std_mean(anchors[..., :2], 1, keepdim=True)
    target_std, target_mean = torch.std_mean(target[..., :2], 1, keepdim=True)
    return (anchors[..., :2] - mean) * (target_std - std) / (std + 0.03) + target_mean - mean


def register_anchors(
    anchors: Tensor,
    target: Tensor,
    initial_displacement: Tensor | None = None,
    radii: Sequence[float] = COARSE_TO_FINE_RADII,
) -> Tensor:
    """The displacement of `anchors` onto `target`, by robust point matching (Chui and Rangarajan, 2003).

    `initial_displacement` is the GP's prior mean, and defaults to `match_moments`.
    """
    prior_mean = match_moments(anchors, target) if initial_displacement is None else initial_displacement
    covariance, target_positions = compute_covariance(anchors, anchors), target[..., :2]
    displacement = prior_mean
    for radius in radii:
        features = torch.cat([anchors[..., :2] + displacement, anchors[..., 3:] * radius], 2)
        target_features = torch.cat([target_positions, target[..., 3:] * radius], 2)
        affinity = gaussian_kernel(compute_squared_distances(features, target_features), radius)
        normalizer = 1 / (affinity.sum(1) + OUTLIER_WEIGHT)[..., None]  # of each target point's matches
        sums = affinity @ torch.cat([normalizer * target_positions, normalizer], 2)
        position_sum, weight = sums.split([2, 1], 2)
        observed = position_sum / weight.clamp(min=1e-12) - anchors[..., :2]
        inlier_probability = (weight / (weight + OUTLIER_WEIGHT))[..., 0].clamp(min=1e-4)
        precision = inlier_probability * MATCH_PRECISION / radius**2
        gp_weights = solve_gp_weights(covariance, observed - prior_mean, precision)
        displacement = prior_mean + predict_displacement(covariance, gp_weights)
    return displacement


def chamfer_distance(anchors: Tensor, target: Tensor) -> Tensor:
    """For each glyph, the mean distance to the other's nearest anchor, summed over both directions."""
    distances = torch.cdist(anchors[..., :2], target[..., :2])
    return distances.amin(1).mean(1) + distances.amin(2).mean(1)
