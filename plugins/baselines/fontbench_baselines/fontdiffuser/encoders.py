"""FontDiffuser's content encoder and style encoder."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from fontbench.toolbox.blocks import ConvBlock, ResidualBlock
from fontbench.toolbox.layers import Conv, signed
from fontbench_baselines.common.attention import to_tokens
from fontbench_baselines.fontdiffuser import FontDiffuserConfig

INIT_STD = 0.02


class PyramidEncoder(nn.Module):
    """Returns the image in patches, and the output of each block. Each block halves the grid."""

    def __init__(self, config: FontDiffuserConfig, block_count: int) -> None:
        super().__init__()
        self.patch, widths = config.patch, [config.patch**2, *config.list_widths(block_count)]
        self.blocks = nn.ModuleList(ResidualBlock(a, b, "none", "down") for a, b in pairwise(widths))
        self.blocks.set_submodule("0.body.0", Conv(*widths[:2]))  # no ReLU on the image
        for conv in [module for module in self.modules() if isinstance(module, Conv)]:
            nn.init.normal_(conv.weight, std=INIT_STD)
            spectral_norm(conv)  # after the initialisation, since it estimates the norm at once

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [F.pixel_unshuffle(signed(images), self.patch).contiguous(memory_format=torch.channels_last)]
        for block in self.blocks:
            maps.append(block(maps[-1]))
        return maps


class StyleEncoder(nn.Module):
    def __init__(self, config: FontDiffuserConfig) -> None:
        super().__init__()
        channels = config.style_width
        self.pyramid = PyramidEncoder(config, config.style_blocks)
        self.head = ConvBlock(
            channels, channels, "plain layer" if config.layer_norm else "instance", kernel=1
        )
        nn.init.normal_(self.head.get_parameter("3.weight"), std=INIT_STD)

    def forward(self, images: Tensor) -> Tensor:
        return to_tokens(self.head(self.pyramid(images)[-1]))
