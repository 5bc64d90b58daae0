"""DG-Font's encoders and decoder. With `channels=3`, their parameter counts are the release's."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.toolbox.deformable import DeformableConv
from fontbench.toolbox.layers import init_kaiming, instance_norm, signed, unsigned
from fontbench_baselines.common.adain import NormResidual, StyleMlp, make_reflect_padded_conv

CODE_SIZE, HIDDEN_SIZE, BRANCH_WEIGHT = 128, 256, 0.1


class Features(NamedTuple):
    fine: Tensor
    middle: Tensor
    bottleneck: Tensor


class ContentEncoder(nn.Module):
    def __init__(self, width: int, channels: int = 1, max_kernel: int = 7) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                DeformableConv(channels, width, max_kernel),
                DeformableConv(width, 2 * width, 4, 2),
                DeformableConv(2 * width, 4 * width, 4, 2),
            ]
        )
        self.blocks = nn.Sequential(*(NormResidual(4 * width, BRANCH_WEIGHT) for _ in range(2)))
        init_kaiming(self)

    def forward(self, images: Tensor) -> Features:
        maps = [signed(images)]
        for stage in self.stages:
            maps.append(instance_norm(stage(maps[-1])[0]).relu())
        return Features(maps[1], maps[2], self.blocks(maps[3]))


class Decoder(nn.Module):
    def __init__(self, width: int, channels: int = 1, max_kernel: int = 7) -> None:
        super().__init__()
        self.mlp = StyleMlp(CODE_SIZE, HIDDEN_SIZE, [*[4 * width] * 4, 2 * width, width])
        self.blocks = nn.ModuleList(NormResidual(4 * width, BRANCH_WEIGHT) for _ in range(2))
        self.ups = nn.ModuleList(
            make_reflect_padded_conv(4 * width, out_channels, min(5, max_kernel))
            for out_channels in (2 * width, width)
        )
        self.skips = nn.ModuleList(DeformableConv(w, w, 3, guide_channels=2 * w) for w in (2 * width, width))
        self.output = make_reflect_padded_conv(2 * width, channels, max_kernel)
        init_kaiming(self)

    def forward(self, content: Features, codes: Tensor) -> tuple[Tensor, Tensor]:
        """Images, and the mean absolute offset of the two deformable skip connections."""
        x, modulations, mean_offsets = content.bottleneck, iter(self.mlp(codes)), []
        for block in self.blocks:
            x = block(x, modulations)
        for up, deform, skip in zip(self.ups, self.skips, (content.middle, content.fine), strict=True):
            x = instance_norm(up(F.interpolate(x, scale_factor=2)), *next(modulations)).relu()
            deformed, offsets = deform(skip, torch.cat([x, skip], 1))
            x = torch.cat([deformed, x], 1)
            mean_offsets.append(offsets.abs().mean())
        return unsigned(self.output(x)), torch.stack(mean_offsets).mean()


class StyleEncoder(nn.Module):
    """VGG-11's layout, with batch norm."""

    def __init__(self, width: int, channels: int = 1) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for stage in ((1,), (2,), (4, 4), (8, 8), (8, 8)):
            for multiplier in stage:
                in_channels, channels = channels, multiplier * width
                self.layers.extend(
                    [nn.Conv2d(in_channels, channels, 3, padding=1), nn.BatchNorm2d(channels), nn.ReLU()]
                )
            self.layers.append(nn.MaxPool2d(2))
        self.code = nn.Linear(channels, CODE_SIZE)
        init_kaiming(self, "fan_out")
        nn.init.normal_(self.code.weight, std=0.01)

    def forward(self, images: Tensor) -> Tensor:
        return self.code(self.layers(signed(images)).mean((2, 3))).float()
