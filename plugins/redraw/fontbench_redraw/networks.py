"""The renderer, a small U-Net from a skeleton to a glyph, and the style encoder that conditions it."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.toolbox.layers import Conv, signed, unsigned

STYLE_DIM = 96
CHANNEL_MULTIPLE = 8  # the width of a CPU's vectors in float32


class StyleEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Conv(1, 16, 5, 2), nn.ReLU(), Conv(16, 32, 3, 2), nn.ReLU(), Conv(32, 64, 3, 2), nn.ReLU(),
            Conv(64, STYLE_DIM, 3, 2),
        )  # fmt: skip

    def forward(self, images: Tensor) -> Tensor:
        """One style code per image."""
        return F.layer_norm(self.layers(signed(images) - 1).float().mean((2, 3)), (STYLE_DIM,))


class ModulatedBlock(nn.Module):
    """A residual block with FiLM conditioning. It has no normalisation, so its output stays local."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = Conv(channels, channels), Conv(channels, channels)
        self.style = nn.Linear(STYLE_DIM, 2 * channels)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor, style_codes: Tensor) -> Tensor:
        return x + self.second(self._modulate(x, style_codes).relu_())

    def _modulate(self, x: Tensor, style_codes: Tensor) -> Tensor:
        scale, shift = self.style(style_codes)[:, :, None, None].chunk(2, 1)
        return torch.addcmul(shift, self.first(x), 1 + scale)

    def prune(self, inputs: tuple[Tensor, Tensor]) -> None:
        """Removes the hidden channels whose ReLU is zero for all of `inputs`, the arguments of `forward`."""
        peaks = self._modulate(*inputs).amax((0, 2, 3))
        count = math.ceil(max(int((peaks > 0).sum()), 1) / CHANNEL_MULTIPLE) * CHANNEL_MULTIPLE
        kept = peaks.argsort(descending=True, stable=True)[:count].sort().values
        for layer, indices in ((self.first, kept), (self.style, torch.cat([kept, kept + len(peaks)]))):
            layer.weight, layer.bias = nn.Parameter(layer.weight[indices]), nn.Parameter(layer.bias[indices])
        self.second.weight = nn.Parameter(self.second.weight[:, kept])


class StrokeRenderer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        widths = width, 2 * width, 3 * width
        self.stem = nn.Conv2d(3, width, 6, 2, 2)
        self.encoder = nn.ModuleList(map(ModulatedBlock, widths))
        self.decoder = nn.ModuleList(map(ModulatedBlock, widths))
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in pairwise(widths))
        self.head = nn.Conv2d(width, 4, 3, padding=1)

    def forward(self, skeletons: Tensor, style_codes: Tensor) -> Tensor:
        coords = torch.linspace(-0.5, 0.5, skeletons.shape[-1], device=skeletons.device).expand_as(skeletons)
        x = self.stem(
            torch.cat([3 * (1 - skeletons), coords, coords.mT], 1).to(memory_format=torch.channels_last)
        )
        skips = [self.encoder[0](x, style_codes)]
        for down, block in zip(self.down, self.encoder[1:], strict=True):
            skips.append(block(down(skips[-1]), style_codes))
        x = self.decoder[-1](skips.pop(), style_codes)
        for level in reversed(range(len(skips))):
            x = self.decoder[level](skips[level] + self.up[level](x), style_codes)
        return unsigned(F.pixel_shuffle(self.head(x), 2))
