"""DG-Font's discriminator: a residual network with filter response norm and one logit per font."""

import math

import torch
from torch import Tensor, nn

from fontbench.toolbox.adversarial import compute_class_logits
from fontbench.toolbox.layers import Conv, init_kaiming


class FilterResponseNorm(nn.Module):
    """Its learned threshold is also the activation."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.scale, self.shift, self.threshold = (
            nn.Parameter(torch.full((channels, 1, 1), v)) for v in (1.0, 0.0, 0.0)
        )

    def forward(self, x: Tensor) -> Tensor:
        gain = self.scale * (x.square().mean((2, 3), keepdim=True).float() + 1e-6).rsqrt()
        rectified = (x * gain.to(x.dtype) + (self.shift - self.threshold).to(x.dtype)).relu()
        return rectified + self.threshold.to(x.dtype)


class _Block(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, *, downsample: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(
            FilterResponseNorm(in_channels),
            Conv(in_channels, in_channels, resize="down" if downsample else None),
            FilterResponseNorm(in_channels),
            Conv(in_channels, out_channels),
        )
        self.shortcut = nn.Sequential(
            nn.AvgPool2d(2) if downsample else nn.Identity(),
            nn.Conv2d(in_channels, out_channels, 1, bias=False)
            if in_channels != out_channels
            else nn.Identity(),
        )

    def forward(self, x: Tensor) -> Tensor:
        return (self.body(x) + self.shortcut(x)) / math.sqrt(2)


class Discriminator(nn.Module):
    def __init__(self, width: int, size: int, font_count: int, channels: int = 1) -> None:
        super().__init__()
        self.trunk = nn.Sequential(Conv(channels, width))
        in_channels, stage_count = width, int(math.log2(size)) - 2
        for _ in range(stage_count):
            out_channels = min(2 * in_channels, 16 * width)
            self.trunk.extend(
                [
                    _Block(in_channels, in_channels, downsample=False),
                    _Block(in_channels, out_channels, downsample=True),
                ]
            )
            in_channels = out_channels
        # The kernel covers the feature map. The release's fixed 4x4 makes four fonts share a logit at 80 px.
        self.trunk.extend(
            [nn.LeakyReLU(0.2), nn.Conv2d(in_channels, in_channels, size >> stage_count), nn.LeakyReLU(0.2)]
        )
        self.fonts = nn.Linear(in_channels, font_count)
        init_kaiming(self)

    def forward(self, images: Tensor, fonts: Tensor) -> Tensor:
        """Logits of shape [images, 1], for images in [-1, 1]."""
        return compute_class_logits(self.fonts, self.trunk(images), fonts).flatten(1)
