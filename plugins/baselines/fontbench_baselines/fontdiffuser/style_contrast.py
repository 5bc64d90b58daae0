"""Style contrastive refinement (SCR): a style extractor, and the InfoNCE loss on its embeddings."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.toolbox.layers import Conv, signed
from fontbench_baselines.common.contrastive import compute_info_nce

TEMPERATURE = 0.07
CROP_AREAS, MAX_CROP_ASPECT = (0.8, 1.0), 4 / 3
# Each segment's convolutions, in units of the width. A 2x2 max pool precedes the last of two or more.
SEGMENTS = (1,), (1, 2), (2, 4), (4, 4, 4, 8)


class ContrastBatch(NamedTuple):
    positives: Tensor
    negatives: Tensor  # for each query in turn, one for each column of `is_valid`
    is_valid: Tensor  # false where no other training face has the character


class StyleExtractor(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.segments, self.heads, channels = nn.ModuleList(), nn.ModuleList(), 1
        for multipliers in SEGMENTS:
            layers = nn.Sequential()
            for multiplier in multipliers:
                out_channels = multiplier * width
                layers.append(
                    nn.Sequential(Conv(channels, out_channels), nn.BatchNorm2d(out_channels), nn.ReLU())
                )
                channels = out_channels
            if len(layers) > 1:
                layers.insert(-1, nn.MaxPool2d(2))
            self.segments.append(layers)
            self.heads.append(
                nn.Sequential(
                    nn.Linear(2 * channels, channels),
                    nn.ReLU(),
                    nn.Linear(channels, 16 * width),
                    nn.ReLU(),
                    nn.Linear(16 * width, 32 * width),
                    nn.ReLU(),
                    nn.Linear(32 * width, 32 * width),
                )
            )

    def forward(self, images: Tensor) -> Tensor:
        """Unit vectors, [images, segments, features]."""
        x, embeddings = signed(images), []
        for segment, head in zip(self.segments, self.heads, strict=True):
            x = segment(x)
            embeddings.append(head(torch.cat([x.mean((2, 3)), F.adaptive_max_pool2d(x, 1).flatten(1)], 1)))
        return F.normalize(torch.stack(embeddings, 1).float(), dim=2)

    def compute_loss(self, queries: Tensor, batch: ContrastBatch) -> Tensor:
        positives, negatives, is_valid = batch
        if self.training:  # one batch, so that its statistics do not tell queries from keys
            anchors, keys = self(torch.cat([queries, positives, negatives])).tensor_split([len(queries)])
        else:
            anchors = self(queries)
            with torch.no_grad():
                keys = self(torch.cat([positives, negatives]))
        positive_keys, negative_keys = keys.tensor_split([len(queries)])
        return compute_info_nce(
            anchors, positive_keys, negative_keys.unflatten(0, is_valid.shape), is_valid, TEMPERATURE
        )


def crop_randomly(images: Tensor) -> Tensor:
    """A random resized crop of each image, in one batch on its device."""
    area, aspect, *position = torch.rand(4, len(images), device=images.device)
    side = (CROP_AREAS[0] + area * (CROP_AREAS[1] - CROP_AREAS[0])).sqrt()
    stretch = ((aspect - 0.5) * math.log(MAX_CROP_ASPECT)).exp()
    scales = torch.stack([side * stretch, side / stretch], 1).clamp(max=1)
    centres = (2 * torch.stack(position, 1) - 1) * (1 - scales)
    with torch.autocast(images.device.type, enabled=False):
        matrices = torch.cat([scales.diag_embed(), centres[:, :, None]], 2)
        grid = F.affine_grid(matrices, list(images.shape), align_corners=False)
        return F.grid_sample(images, grid, padding_mode="border", align_corners=False)
