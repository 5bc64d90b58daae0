"""A spatial transformer (Jaderberg et al. 2015) that gives the content glyph a style's extent and slant.

A network with a high-resolution path from content to output stays at the identity in a short run: a target's
strokes lie too far from the content glyph's for a paired loss to pull them there.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.glyphs.tensors import on_device
from fontbench.glyphs.warp import warp_glyphs
from fontbench.methods import Style, TrainingData
from fontbench.methods.training_data import Glyph

OUTPUT_GAIN = 20  # over the feature count, so that Adam's step in the matrix is the same at any width
LOSS_WEIGHT = 10


@dataclass(frozen=True)
class LayoutBatch:
    content_font: Tensor  # each target's character in the content font
    is_aligned: Tensor

    @classmethod
    def load(cls, data: TrainingData, targets: list[Glyph]) -> LayoutBatch:
        images = data.content([(Style(style.face), character) for style, character in targets])
        return cls(images, on_device(torch.tensor([style.aligned for style, _ in targets]), images.device))


class LayoutTransformer(nn.Module):
    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(6, feature_count))
        self.bias = nn.Parameter(torch.zeros(6))

    def forward(self, style: Tensor) -> Tensor:
        """An affine matrix, [2, 3] from output to input coordinates, for each row of `style`."""
        with torch.autocast(style.device.type, enabled=False):
            features = F.layer_norm(style.float(), style.shape[1:])
            offsets = F.linear(features, self.weight, self.bias) * (OUTPUT_GAIN / style.shape[1])
        return torch.eye(2, 3, device=style.device) + offsets.view(-1, 2, 3)


def compute_layout_loss(images: Tensor, targets: Tensor) -> Tensor:
    """The earth mover's distance of the ink's projections on both axes. It needs no overlap of strokes."""

    def compute_cumulative_ink(glyphs: Tensor) -> Tensor:
        ink = 1 - glyphs[:, 0]
        ink = ink / (ink.sum((1, 2), keepdim=True) + 1e-3)
        return torch.stack([ink.sum(1), ink.sum(2)], 1).cumsum(2)

    return LOSS_WEIGHT * (compute_cumulative_ink(images) - compute_cumulative_ink(targets)).abs().mean()


def warp_training_content(
    content: Tensor, layout: LayoutBatch, matrices: Tensor, targets: Tensor
) -> tuple[Tensor, Tensor]:
    """The content glyphs and the layout loss. An aligned sample keeps its skeleton, but adds to the loss."""
    warped = warp_glyphs(layout.content_font, matrices)
    is_aligned = layout.is_aligned.view(-1, 1, 1, 1)
    return torch.where(is_aligned, content, warped), compute_layout_loss(warped, targets)
