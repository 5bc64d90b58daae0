"""MX-Font's generator. A feature map concatenates its experts along the channel axis."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fontbench.toolbox.layers import Conv, signed
from fontbench_baselines.common.localized import Scales, SkipDecoder, Trunk, build_stem


class Encoding(NamedTuple):
    features: Scales
    style: Scales
    content: Scales


class Network(nn.Module):
    def __init__(self, width: int, expert_width: int, experts: int) -> None:
        super().__init__()
        self.expert_count = experts
        channels = [multiplier * expert_width * experts for multiplier in (4, 8)]
        self.stem, self.experts = build_stem(expert_width), Trunk(expert_width, experts)
        self.to_style = nn.ModuleList(Conv(c, c, 1, groups=experts) for c in channels)
        self.to_content = nn.ModuleList(Conv(c, c, 1, groups=experts) for c in channels)
        self.join = nn.ModuleList(Conv(2 * c, c, 1, groups=experts) for c in channels)
        self.decoder = SkipDecoder(width, *channels)

    def forward(self, images: Tensor) -> Encoding:
        features = self.experts(torch.cat([self.stem(signed(images))] * self.expert_count, 1))
        style, content = (
            Scales(*(half(maps) for half, maps in zip(halves, features, strict=True)))
            for halves in (self.to_style, self.to_content)
        )
        return Encoding(features, style, content)

    def decode(self, style: Scales, content: Scales) -> Tensor:
        joined = []
        for join, *halves in zip(self.join, style, content, strict=True):
            per_expert = [
                half.permute(0, 2, 3, 1).unflatten(3, (self.expert_count, -1))
                for half in torch.broadcast_tensors(*halves)
            ]
            joined.append(join(torch.cat(per_expert, 4).flatten(3).permute(0, 3, 1, 2)))
        return self.decoder(*joined)

    def split_by_expert(self, maps: Tensor) -> Tensor:
        """[glyphs, experts, channels, height, width]."""
        return maps.unflatten(1, (self.expert_count, -1))
