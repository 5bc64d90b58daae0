"""Style augmentation: one random distortion, applied alike to all glyphs of a sample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fontbench.glyphs.tensors import on_device
from fontbench.glyphs.warp import warp_glyphs

SCALE_RANGE = (0.78, 1.08)
MAX_SHEAR = 0.2


class Distortion(NamedTuple):
    width: float
    height: float
    shear: float


def sample_distortion(random: np.random.Generator) -> Distortion:
    width, height = random.uniform(*SCALE_RANGE, 2).tolist()
    return Distortion(width, height, random.uniform(-MAX_SHEAR, MAX_SHEAR))


def apply_distortions(images: Tensor, distortions: Sequence[Distortion | None]) -> Tensor:
    """Distorts each image in place, in one batch on its device."""
    selected = {index: distortion for index, distortion in enumerate(distortions) if distortion}
    if not selected:
        return images
    rows = on_device(list(selected), images.device)
    output_to_input = [[[1 / d.width, d.shear, 0], [0, 1 / d.height, 0]] for d in selected.values()]
    matrices = on_device(torch.tensor(output_to_input), images.device)
    warped = warp_glyphs(images.index_select(0, rows), matrices, "bicubic")
    return images.index_copy_(0, rows, warped.clamp_(0, 1))
