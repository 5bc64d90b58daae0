"""FGTr's two encoders, its decoder, and the discriminator that we add."""

from collections.abc import Sequence
from itertools import pairwise
from math import isqrt

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from fontbench.toolbox.blocks import BACKGROUND_LOGIT, SMALL_INIT_SCALE
from fontbench.toolbox.layers import signed, unsigned
from fontbench_baselines.fgtr import FGTrConfig
from fontbench_baselines.fgtr.blocks import (
    RADIUS,
    Attention,
    Block,
    build_projection,
    merge_tokens,
    split_tokens,
    to_feature_maps,
)

PATCH_SIZE, OVERLAP = 4, 2  # pixels; the overlap is on each side
FLOW_GAIN = 0.05  # in half canvases for an output of 1


def _build_blocks(config: FGTrConfig, width: int, count: int, *, cross: bool = False) -> list[Block]:
    head_width = 16 if any(width % 64 for width in config.stage_widths) else 32
    radius = RADIUS if config.lsam else None
    return [
        Block(width, head_width, radius, cross=cross, depthwise=config.depthwise_conv) for _ in range(count)
    ]


def _init_linear_layers(network: nn.Module, config: FGTrConfig) -> None:
    """A standard deviation of 0.02 suits wide layers. In narrow ones, it shrinks the signal up to tenfold."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            nn.init.normal_(layer.weight, std=layer.in_features**-0.5 if config.fan_in_init else 0.02)
            nn.init.zeros_(layer.bias)
    if config.fan_in_init:
        for block in (module for module in network.modules() if isinstance(module, Attention | Block)):
            last = block.output if isinstance(block, Attention) else block.mlp[-1]
            last.get_parameter("weight").data.mul_(SMALL_INIT_SCALE)


class Encoder(nn.Module):
    def __init__(self, config: FGTrConfig, size: int) -> None:
        super().__init__()
        widths, overlap = config.stage_widths, OVERLAP if config.overlapping_patches else 0
        self.patches = nn.Conv2d(1, config.width, PATCH_SIZE + 2 * overlap, PATCH_SIZE, overlap)
        self.positions = nn.Parameter(
            (0.3 if config.fan_in_init else 0.02) * torch.randn((size // PATCH_SIZE) ** 2, config.width)
        )
        self.groups = nn.ModuleList(
            nn.Sequential(*_build_blocks(config, width, depth))
            for width, depth in zip(widths, config.depths, strict=True)
        )
        self.downgrades = nn.ModuleList(build_projection(4 * a, b) for a, b in pairwise(widths))
        self.norm = nn.LayerNorm(widths[-1])
        _init_linear_layers(self, config)

    def forward(self, images: Tensor) -> list[Tensor]:
        """Each group's tokens, finest first."""
        stages = [self.groups[0](self.patches(signed(images)).flatten(2).mT + self.positions)]
        for downgrade, group in zip(self.downgrades, self.groups[1:], strict=True):
            stages.append(group(downgrade(merge_tokens(stages[-1])).float()))
        return stages

    def pool_tokens(self, stages: Sequence[Tensor]) -> Tensor:
        return self.norm(stages[-1]).mean(1).float()


class SkipWarp(nn.Module):
    """Displaces the content tokens of a stage, by a flow that the coarser stage predicts."""

    def __init__(self, coarse_width: int) -> None:
        super().__init__()
        self.flow = build_projection(coarse_width, 2 * 2 * 2)  # x and y for each of 2x2 finer tokens
        for parameter in self.flow[1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, content: Tensor, coarse: Tensor, coarse_flow: Tensor | None) -> tuple[Tensor, Tensor]:
        """The displaced tokens, and the flow, which refines `coarse_flow`."""
        flow = FLOW_GAIN * to_feature_maps(split_tokens(self.flow(coarse), 2)).float()
        with torch.autocast(content.device.type, enabled=False):
            if coarse_flow is not None:
                flow = flow + F.interpolate(coarse_flow, scale_factor=2, mode="bilinear")
            maps, identity = to_feature_maps(content).float(), torch.eye(2, 3, device=content.device)
            grid = F.affine_grid(identity[None], [1, *maps.shape[1:]], align_corners=False)
            warped = F.grid_sample(
                maps, grid + flow.movedim(1, 3), padding_mode="border", align_corners=False
            )
        return warped.flatten(2).mT, flow


class Decoder(nn.Module):
    def __init__(self, config: FGTrConfig) -> None:
        super().__init__()
        widths = config.stage_widths[::-1]
        depths, deepest_width = config.depths[::-1], widths[0]
        merging_widths = pairwise([2 * deepest_width, 2 * deepest_width, deepest_width, deepest_width])
        self.merging = nn.Sequential(
            *(nn.Sequential(*_build_blocks(config, a, 1), build_projection(a, b)) for a, b in merging_widths)
        )
        self.groups = nn.ModuleList(
            nn.ModuleList(_build_blocks(config, width, depth, cross=True))
            for width, depth in zip(widths, depths, strict=True)
        )
        self.upgrades = nn.ModuleList(build_projection(a // 4, b) for a, b in pairwise(widths))
        self.overlap = OVERLAP if config.overlapping_patches else 0
        self.output = build_projection(config.width, (PATCH_SIZE + 2 * self.overlap) ** 2)
        _init_linear_layers(self, config)
        self.warps = nn.ModuleList(map(SkipWarp, widths[:-1] if config.warped_skips else ()))
        if config.fan_in_init:
            self.output[1].get_parameter("weight").data.mul_(SMALL_INIT_SCALE)
            self.output[1].get_parameter("bias").data.fill_(BACKGROUND_LOGIT / 4)

    def forward(self, content: Sequence[Tensor], style: Sequence[Tensor]) -> Tensor:
        x = self.merging(torch.cat([style[-1].expand_as(content[-1]), content[-1]], 2))
        flow = None
        for stage, (group, *memories) in enumerate(zip(self.groups, content[::-1], style[::-1], strict=True)):
            if stage and self.warps:
                memories[0], flow = self.warps[stage - 1](memories[0], x, flow)
            if stage:
                # A skip connection, so that attention need not learn the spatial correspondence.
                x = self.upgrades[stage - 1](split_tokens(x, 2)) + memories[0]
            for index, block in enumerate(group.children()):
                x = block(x.float(), memories[index % 2])
        size, kernel = PATCH_SIZE * isqrt(x.shape[1]), PATCH_SIZE + 2 * self.overlap
        return unsigned(
            F.fold(self.output(x).mT.float(), size, kernel, padding=self.overlap, stride=PATCH_SIZE)
        )


class Discriminator(nn.Module):
    def __init__(self, width: int, font_count: int) -> None:
        super().__init__()
        widths = [1, *(width << stage for stage in range(5))]
        self.layers = nn.ModuleList(spectral_norm(nn.Conv2d(a, b, 4, 2, 1)) for a, b in pairwise(widths))
        self.realness, self.fonts = (
            nn.Linear(widths[-1], 1),
            nn.Parameter(torch.zeros(font_count, widths[-1])),
        )

    def forward(self, images: Tensor, fonts: Tensor | None = None) -> Tensor:
        """Logits of shape [images, 1]. Without `fonts` they are unconditional, as unseen fonts need."""
        with torch.autocast(images.device.type, enabled=False):  # spectral norm needs full precision
            x = signed(images)
            for layer in self.layers:
                x = F.leaky_relu(layer(x), 0.2)
            pooled = x.mean((2, 3))
            return self.realness(pooled) + (
                0 if fonts is None else (pooled * self.fonts[fonts]).sum(1, keepdim=True)
            )
