"""FontDiffuser's U-Net. Its four stages halve the grid; the inner two read the conditions."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.toolbox.layers import ChannelLayerNorm, Conv
from fontbench_baselines.fontdiffuser import FontDiffuserConfig
from fontbench_baselines.fontdiffuser.blocks import (
    ContentAggregation,
    GroupNorm,
    NormFactory,
    StructureInteraction,
    StyleTransformer,
    TimedResidual,
    build_conv_unit,
)

STAGE_COUNT, CONDITIONED_STAGES = 4, (1, 2)


class Conditions(NamedTuple):
    """Item n of `content` and of `structure` has the grid of stage n. Item 0 is the image, in patches."""

    content: list[Tensor]
    structure: list[Tensor]  # the content encoder's maps of the reference
    style: Tensor  # [samples, tokens, channels]


def _select_norm(config: FontDiffuserConfig) -> NormFactory:
    return ChannelLayerNorm if config.layer_norm else GroupNorm


class Layer(nn.Module):
    """A residual block. In a conditioned stage, MCA or RSI precedes it, and a transformer follows it."""

    def __init__(
        self,
        config: FontDiffuserConfig,
        stage: int,
        in_channels: int,
        skip_channels: int = 0,
        *,
        conditioned: bool,
    ) -> None:
        super().__init__()
        widths, norm = config.list_widths(STAGE_COUNT), _select_norm(config)
        self.stage, self.out_channels = stage, widths[stage]
        self.aggregation: ContentAggregation | None = None
        self.interaction: StructureInteraction | None = None
        self.transformer: StyleTransformer | None = None
        if conditioned and skip_channels:
            self.interaction = StructureInteraction(skip_channels, widths[stage - 1], norm)
        elif conditioned:
            self.aggregation = ContentAggregation(in_channels, widths[stage - 1], norm)
        self.residual = TimedResidual(in_channels + skip_channels, widths[stage], 4 * config.width, norm)
        if conditioned:
            self.transformer = StyleTransformer(widths[stage], config.style_width, norm)

    def forward(
        self, x: Tensor, time: Tensor, conditions: Conditions, skip: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """The output, and the mean absolute offset of its RSI unit, if it has one."""
        offsets = []
        if self.aggregation is not None:
            x = self.aggregation(x, conditions.content[self.stage])
        if self.interaction is not None:
            skip, offset = self.interaction(skip, conditions.structure[self.stage])
            offsets.append(offset)
        x = self.residual(x if skip is None else torch.cat([x, skip], 1), time)
        return x if self.transformer is None else self.transformer(x, conditions.style), offsets


class UNet(nn.Module):
    def __init__(self, config: FontDiffuserConfig) -> None:
        super().__init__()
        self.config = config
        width, patch_channels, last_stage = config.width, config.patch**2, STAGE_COUNT - 1
        self.stem = Conv(patch_channels * (1 + config.content_input), width)
        self.time = nn.Sequential(
            nn.Linear(width, 4 * width), nn.SiLU(), nn.Linear(4 * width, 4 * width), nn.SiLU()
        )

        self.down, skip_widths = nn.ModuleList(), [width]
        for stage in range(STAGE_COUNT):
            for _ in range(config.layers):
                layer = Layer(config, stage, skip_widths[-1], conditioned=stage in CONDITIONED_STAGES)
                self.down.append(layer)
                skip_widths.append(layer.out_channels)
            if stage < last_stage:
                self.down.append(Conv(layer.out_channels, layer.out_channels, stride=2))
                skip_widths.append(layer.out_channels)
        self.middle = nn.ModuleList(
            Layer(config, last_stage, skip_widths[-1], conditioned=conditioned)
            for conditioned in (False, True)
        )
        self.up = nn.ModuleList()
        for stage in reversed(range(STAGE_COUNT)):
            for _ in range(config.layers + 1):
                conditioned = stage in CONDITIONED_STAGES
                layer = Layer(config, stage, layer.out_channels, skip_widths.pop(), conditioned=conditioned)
                self.up.append(layer)
            if stage > 0:
                self.up.append(Conv(layer.out_channels, layer.out_channels, resize="up"))
        self.output = build_conv_unit(width, patch_channels, 3, _select_norm(config))

        for conv in self.modules():
            if isinstance(conv, Conv):  # PyTorch's default initialisation
                bound = conv.weight[0].numel() ** -0.5
                for parameter in conv.parameters():
                    nn.init.uniform_(parameter, -bound, bound)

    def embed_timesteps(self, timesteps: Tensor) -> Tensor:
        count = self.config.width // 2
        frequencies = (torch.arange(count, device=timesteps.device) * (-math.log(10_000) / count)).exp()
        angles = timesteps.reshape(-1, 1) * frequencies
        return self.time(torch.cat([angles.cos(), angles.sin()], 1))

    def forward(self, noisy: Tensor, timesteps: Tensor, conditions: Conditions) -> tuple[Tensor, Tensor]:
        """The prediction, and the mean absolute offset of all RSI units."""
        x, time = F.pixel_unshuffle(noisy, self.config.patch), self.embed_timesteps(timesteps)
        if self.config.content_input:
            x = torch.cat([x, conditions.content[0]], 1)
        x = self.stem(x.contiguous(memory_format=torch.channels_last))
        skips, offsets = [x], list[Tensor]()
        for layer in self.down:
            x = layer(x, time, conditions)[0] if isinstance(layer, Layer) else layer(x)
            skips.append(x)
        for layer in self.middle:
            x, _ = layer(x, time, conditions)
        for layer in self.up:
            if isinstance(layer, Layer):
                x, layer_offsets = layer(x, time, conditions, skips.pop())
                offsets += layer_offsets
            else:
                x = layer(x)
        return F.pixel_shuffle(self.output(x), self.config.patch).float(), torch.stack(offsets).mean()
