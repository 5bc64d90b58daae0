"""The projected character loss: compares ink projections in twelve directions, for global shape."""

import torch
from torch import Tensor
from torch.nn import functional as F

ROTATION_COUNT = 6  # within a right angle; each gives a row profile and a column profile


def _compute_cumulative_profiles(images: Tensor) -> Tensor:
    angles = (torch.arange(ROTATION_COUNT, device=images.device) * (90 / ROTATION_COUNT)).deg2rad()
    cos, sin, zero = angles.cos(), angles.sin(), torch.zeros_like(angles)
    rotations = torch.stack([cos, -sin, zero, sin, cos, zero], 1).view(-1, 2, 3)
    # Invert before rotating, or the zero padding in the corners would count as ink.
    ink = (1 - images.float()).transpose(0, 1).expand(ROTATION_COUNT, -1, -1, -1)
    rotated = F.grid_sample(
        ink, F.affine_grid(rotations, list(ink.shape), align_corners=False), align_corners=False
    )
    cumulative = torch.cat([rotated.sum(2), rotated.sum(3)]).cumsum(2)
    return cumulative / (cumulative[..., -1:] + 1e-3)


def projected_character_loss(output: Tensor, target: Tensor) -> Tensor:
    """The mean Wasserstein distance between matching profiles, in pixels."""
    with torch.autocast(output.device.type, enabled=False):
        return (
            (_compute_cumulative_profiles(output) - _compute_cumulative_profiles(target)).abs().sum(2).mean()
        )
