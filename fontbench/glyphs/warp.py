"""Affine warps of glyph images."""

import torch
from torch import Tensor
from torch.nn import functional as F


def warp_glyphs(images: Tensor, matrices: Tensor, mode: str = "bilinear") -> Tensor:
    """`matrices` map output to input coordinates: one [2, 3] for each image, or one for all."""
    with torch.autocast(images.device.type, enabled=False):
        grid = F.affine_grid(matrices.expand(len(images), 2, 3), list(images.shape), align_corners=False)
        ink = 1 - images  # so that zero padding is background
        return 1 - F.grid_sample(ink, grid, mode=mode, align_corners=False)
