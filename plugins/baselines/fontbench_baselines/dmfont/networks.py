"""DM-Font's generator: an encoder with one head for each slot, the persistent memory, and the decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.toolbox.blocks import SMALL_INIT_SCALE, ConvBlock, Norm, ResidualBlock, shrink_output_layers
from fontbench.toolbox.layers import Conv, init_kaiming, signed, unsigned
from fontbench_baselines.common.localized import GlobalContext, Scales
from fontbench_baselines.dmfont import DMFontConfig
from fontbench_baselines.dmfont.attention import SelfAttention
from fontbench_baselines.dmfont.memory import PersistentMemory
from fontbench_baselines.dmfont.slots import SLOT_COUNT


class Head(nn.Module):
    def __init__(self, width: int, size: int, norm: Norm) -> None:
        super().__init__()
        self.to_skip = nn.Sequential(
            ResidualBlock(4 * width, 4 * width, norm),
            SelfAttention(4 * width, size // 4),
            ResidualBlock(4 * width, 4 * width, norm),
        )
        self.to_last = nn.Sequential(
            ResidualBlock(4 * width, 8 * width, norm, "down"),
            SelfAttention(8 * width, size // 8),
            ResidualBlock(8 * width, 8 * width, norm),
        )

    def forward(self, x: Tensor) -> Scales:
        skip = self.to_skip(x)
        return Scales(skip, self.to_last(skip))


class Encoder(nn.Module):
    def __init__(self, width: int, size: int, norm: Norm) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            Conv(1, width),
            ConvBlock(width, 2 * width, norm, "down"),
            GlobalContext(2 * width),
            ConvBlock(2 * width, 4 * width, norm, "down"),
            SelfAttention(4 * width, size // 4, relative=True),
        )
        self.heads = nn.ModuleList(Head(width, size, norm) for _ in range(SLOT_COUNT))

    def forward(self, images: Tensor) -> Scales:
        """One encoding for each image and slot in turn."""
        x = self.stem(signed(images))
        by_scale = zip(*(head(x) for head in self.heads), strict=True)
        return Scales(*(torch.stack(maps, 1).flatten(0, 1) for maps in by_scale))


class Hourglass(nn.Module):
    """Halves the grid until its side is odd, which is 1 for a power of two, and expands it again."""

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        inner_channels, depth = 2 * channels, (side & -side).bit_length() - 1
        self.down = nn.ModuleList(
            ConvBlock(inner_channels if level else channels, inner_channels, "batch", "down")
            for level in range(depth)
        )
        self.bottleneck = ConvBlock(inner_channels, 4 * inner_channels, "batch", kernel=1)
        self.up = nn.ModuleList(
            ConvBlock(2 * inner_channels, inner_channels if level else channels, "batch", "up")
            for level in reversed(range(depth - 1))
        )

    def forward(self, x: Tensor) -> Tensor:
        maps = [x]
        for block in self.down:
            maps.append(block(maps[-1]))
        x = F.pixel_shuffle(self.bottleneck(maps.pop()), 2)
        for block in self.up:
            x = block(torch.cat([x, maps.pop()], 1))
        return x


class Decoder(nn.Module):
    def __init__(self, width: int, size: int, norm: Norm) -> None:
        super().__init__()
        self.coarse = nn.Sequential(
            Conv(SLOT_COUNT * 8 * width, 8 * width, 1),
            Hourglass(8 * width, size // 8),
            ResidualBlock(8 * width, 8 * width, norm),
            ResidualBlock(8 * width, 8 * width, norm),
            ConvBlock(8 * width, 4 * width, norm, "up"),
        )
        self.skip = Conv(SLOT_COUNT * 4 * width, 8 * width, 1)
        self.fine = nn.Sequential(
            ConvBlock(12 * width, 8 * width, norm),
            ConvBlock(8 * width, 8 * width, norm),
            ConvBlock(8 * width, 4 * width, norm),
            ConvBlock(4 * width, 2 * width, norm, "up"),
            ConvBlock(2 * width, width, norm, "up"),
            ConvBlock(width, 1, norm),
        )

    def forward(self, dynamic: Scales, persistent: Tensor) -> Tensor:
        """Both have one row for each glyph and slot in turn."""
        skip, last = (
            maps.unflatten(0, (-1, SLOT_COUNT)).flatten(1, 2).contiguous(memory_format=torch.channels_last)
            for maps in (dynamic.skip, dynamic.last + persistent)
        )
        return unsigned(self.fine(torch.cat([self.coarse(last), self.skip(skip)], 1)))


class Network(nn.Module):
    def __init__(self, config: DMFontConfig, size: int) -> None:
        super().__init__()
        encoder_norm: Norm = "plain layer" if config.layer_norm else "none"
        self.encoder = Encoder(config.width, size, encoder_norm)
        self.persistent_memory = PersistentMemory(8 * config.width, size // 8, encoder_norm)
        self.decoder = Decoder(config.width, size, "plain layer" if config.layer_norm else "instance")
        init_kaiming(self)
        if config.small_init:
            shrink_output_layers(self, self.decoder)
            nn.init.normal_(self.persistent_memory.maps.weight, std=SMALL_INIT_SCALE)
