"""AGIS-Net's networks. With `channels=3`, their parameter counts are the release's."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from fontbench.toolbox.layers import InstanceNorm, compute_attention, signed, unsigned

ATTENTION_LEVELS = (1, 2, 3)


def init_xavier(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and layer.bias is not None:
            nn.init.xavier_normal_(layer.weight, gain=0.02)
            nn.init.zeros_(layer.bias)


class Encoder(nn.Module):
    def __init__(self, in_channels: int, widths: list[int]) -> None:
        super().__init__()
        self.levels = nn.ModuleList([nn.Conv2d(in_channels, widths[0], 3, 2, 1)])
        for level, (a, b) in enumerate(pairwise(widths), 2):
            norm = InstanceNorm(b) if level < len(widths) else nn.Identity()  # the deepest map is 1x1
            self.levels.append(nn.Sequential(nn.LeakyReLU(0.2), nn.Conv2d(a, b, 3, 2, 1), norm))

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [signed(images)]
        for level in self.levels:
            maps.append(level(maps[-1]))
        return maps[1:]


class SelfAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query, self.key = (nn.Conv2d(channels, max(1, channels // 8), 1) for _ in range(2))
        self.value = nn.Conv2d(channels, channels, 1)
        self.gamma = nn.Parameter(torch.zeros(()))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            layer(x).flatten(2).mT.unsqueeze(1).contiguous() for layer in (self.query, self.key, self.value)
        )
        attended = compute_attention(query, key, value, scale=1)
        return x + self.gamma * attended[:, 0].mT.unflatten(2, x.shape[2:])


def _build_decoder_stage(in_channels: int, out_channels: int, level: int, level_count: int) -> nn.Sequential:
    return nn.Sequential(
        nn.ReLU(),
        nn.ConvTranspose2d(in_channels, out_channels, 4, 2, 1),
        SelfAttention(out_channels) if level in ATTENTION_LEVELS else nn.Identity(),
        InstanceNorm(out_channels),
        nn.Dropout() if max(ATTENTION_LEVELS) < level < level_count - 1 else nn.Identity(),
    )


class Network(nn.Module):
    def __init__(self, width: int, size: int, shots: int, channels: int = 1) -> None:
        super().__init__()
        level_count = size.bit_length() - 1
        widths = [width * min(2**level, 8) for level in range(level_count)]
        self.content_encoder = Encoder(channels, widths)
        self.style_encoder = Encoder(channels * shots, widths)
        self.shape_decoder, self.texture_decoder = nn.ModuleList(), nn.ModuleList()
        for level in reversed(range(level_count)):
            skip_channels, out_channels = 2 * widths[level], widths[max(level - 1, 0)]
            previous_channels = widths[level] if level < level_count - 1 else 0
            self.texture_decoder.append(
                _build_decoder_stage(skip_channels + 2 * previous_channels, out_channels, level, level_count)
            )
            shape = _build_decoder_stage(
                skip_channels + previous_channels, out_channels if level else channels, level, level_count
            )
            self.shape_decoder.append(shape if level else shape[:2])
        self.head = nn.Sequential(nn.ReLU(), nn.Conv2d(width + channels, channels, 3, padding=1))
        init_xavier(self)

    def decode(self, content: list[Tensor], style: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The shape image and the texture image, whose decoder reads the shape's at every scale."""
        shape: list[Tensor] = []
        texture: list[Tensor] = []
        stages = zip(self.shape_decoder, self.texture_decoder, content[::-1], style[::-1], strict=True)
        for shape_stage, texture_stage, content_map, style_map in stages:
            skips = [content_map, style_map.expand_as(content_map)]
            texture = [texture_stage(_concatenate(texture + shape + skips))]
            shape = [shape_stage(_concatenate(shape + skips))]
        return unsigned(shape[0]), unsigned(self.head(_concatenate([texture[0], shape[0].tanh()])))


def _concatenate(maps: list[Tensor]) -> Tensor:
    return torch.cat(maps, 1).contiguous(memory_format=torch.channels_last)


class Discriminator(nn.Module):
    """A PatchGAN discriminator of two images stacked as channels."""

    def __init__(self, width: int, channels: int = 1) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(2 * channels, width, 4, 2, 1), nn.LeakyReLU(0.2))
        for in_channels, stride in ((width, 2), (2 * width, 1)):
            self.layers.extend(
                [
                    nn.Conv2d(in_channels, 2 * in_channels, 4, stride, 1),
                    InstanceNorm(2 * in_channels),
                    nn.LeakyReLU(0.2),
                ]
            )
        self.layers.append(nn.Conv2d(4 * width, 1, 4))
        init_xavier(self)

    def forward(self, pairs: Tensor) -> Tensor:
        return self.layers(signed(pairs)).float()
