"""The encoder, decoder, classifier and optimisers that DM-Font, LF-Font and MX-Font share.

`groups` runs that many copies with separate weights as one grouped convolution.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from fontbench.glyphs.tensors import on_device
from fontbench.toolbox.blocks import ConvBlock, ResidualBlock
from fontbench.toolbox.layers import Conv, init_kaiming, unsigned


class Scales(NamedTuple):
    skip: Tensor  # 4 x width channels, at stride 4
    last: Tensor  # 8 x width channels, at stride 8


def mix_encodings(weights: Tensor, encodings: Scales) -> Scales:
    """Each row of `weights`, which may be on the host, gives a weighted sum of `encodings`."""
    if weights.device != encodings.last.device:
        weights = on_device(weights, encodings.last.device)
    mixed = (torch.einsum("te,ehwc->thwc", weights, maps.permute(0, 2, 3, 1)) for maps in encodings)
    return Scales(*(maps.permute(0, 3, 1, 2) for maps in mixed))


class GlobalContext(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden_channels = max(1, channels // 4)
        self.attention = Conv(channels, 1, 1)
        self.transform = nn.Sequential(
            nn.Linear(channels, hidden_channels),
            nn.LayerNorm(hidden_channels),
            nn.ReLU(),
            nn.Linear(hidden_channels, channels),
        )
        init_kaiming(self)

    def forward(self, x: Tensor) -> Tensor:
        context = self.attention(x).flatten(2).softmax(2) @ x.flatten(2).mT
        return x + self.transform(context[:, 0])[:, :, None, None].to(x.dtype)


class Cbam(nn.Module):
    """The convolutional block attention module: channel attention, then spatial attention."""

    def __init__(self, channels: int, groups: int = 1) -> None:
        super().__init__()
        self.groups, hidden_channels = groups, max(1, channels // groups // 16) * groups
        self.channel = nn.Sequential(
            Conv(channels, hidden_channels, 1, groups=groups),
            nn.ReLU(),
            Conv(hidden_channels, channels, 1, groups=groups),
        )
        self.spatial = nn.Sequential(
            nn.Conv2d(2 * groups, groups, 7, padding=3, groups=groups, bias=False),
            nn.BatchNorm2d(groups, momentum=0.01),
        )
        init_kaiming(self)

    def forward(self, x: Tensor) -> Tensor:
        pooled = torch.cat([x.mean((2, 3), keepdim=True), nn.functional.adaptive_max_pool2d(x, 1)])
        x = x * self.channel(pooled).unflatten(0, (2, -1)).sum(0).sigmoid()
        grouped = x.permute(0, 2, 3, 1).unflatten(3, (self.groups, -1))
        channel_statistics = (
            torch.stack([grouped.max(4).values, grouped.mean(4)], 4).flatten(3).permute(0, 3, 1, 2)
        )
        gate = self.spatial(channel_statistics).sigmoid().permute(0, 2, 3, 1)
        return (grouped * gate.unsqueeze(4)).flatten(3).permute(0, 3, 1, 2)


def build_stem(width: int) -> nn.Sequential:
    return nn.Sequential(
        Conv(1, width),
        ConvBlock(width, 2 * width, "instance", "down"),
        GlobalContext(2 * width),
        ConvBlock(2 * width, 4 * width, "instance", "down"),
        Cbam(4 * width),
    )


class Trunk(nn.Module):
    def __init__(self, width: int, groups: int = 1) -> None:
        super().__init__()
        skip_channels, last_channels = 4 * width * groups, 8 * width * groups
        self.to_skip = nn.Sequential(
            ResidualBlock(skip_channels, skip_channels, "instance", groups=groups),
            Cbam(skip_channels, groups),
            ResidualBlock(skip_channels, skip_channels, "instance", groups=groups),
        )
        self.to_last = nn.Sequential(
            ResidualBlock(skip_channels, last_channels, "instance", "down", groups=groups),
            Cbam(last_channels, groups),
            ResidualBlock(last_channels, last_channels, "instance", groups=groups),
        )

    def forward(self, x: Tensor) -> Scales:
        skip = self.to_skip(x)
        return Scales(skip, self.to_last(skip))


class SkipDecoder(nn.Module):
    def __init__(self, width: int, skip_channels: int, last_channels: int) -> None:
        super().__init__()
        self.coarse = nn.Sequential(
            Conv(last_channels, 8 * width, 1),
            *(ResidualBlock(8 * width, 8 * width, "instance") for _ in range(3)),
            ConvBlock(8 * width, 4 * width, "instance", "up"),
        )
        self.skip = Conv(skip_channels, 4 * width, 1)
        self.fine = nn.Sequential(
            ConvBlock(8 * width, 2 * width, "instance", "up"),
            ConvBlock(2 * width, width, "instance", "up"),
            ConvBlock(width, 1, "instance"),
        )

    def forward(self, skip: Tensor, last: Tensor) -> Tensor:
        skip, last = (x.contiguous(memory_format=torch.channels_last) for x in (skip, last))
        return unsigned(self.fine(torch.cat([self.coarse(last), self.skip(skip)], 1)))


class MapClassifier(nn.Module):
    """Classifies a `last` feature map, with one linear head for each of `class_counts`."""

    def __init__(self, width: int, *class_counts: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            ResidualBlock(8 * width, 16 * width, "instance", "down", dropout=0.3),
            ResidualBlock(16 * width, 16 * width, "instance", dropout=0.3),
        )
        self.dropout = nn.Dropout(0.2)
        self.heads = nn.ModuleList(nn.Linear(16 * width, count) for count in class_counts)
        init_kaiming(self)

    def forward(self, maps: Tensor, head: int = 0) -> Tensor:
        pooled = self.body(maps.contiguous(memory_format=torch.channels_last)).mean((2, 3))
        return self.heads[head](self.dropout(pooled)).float()


def build_published_optimisers(
    generator: nn.Module, classifier: nn.Module, discriminator: nn.Module, discriminator_learning_rate: float
) -> dict[str, Optimizer]:
    betas = 0.0, 0.9
    return {
        "generator": Adam(generator.parameters(), 2e-4, betas),
        "classifier": Adam(classifier.parameters(), 2e-4, betas),
        "discriminator": Adam(discriminator.parameters(), discriminator_learning_rate, betas),
    }
