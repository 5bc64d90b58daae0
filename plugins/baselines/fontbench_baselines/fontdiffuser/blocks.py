"""The units of FontDiffuser's U-Net."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.toolbox.deformable import convolve_deformable
from fontbench.toolbox.layers import Conv
from fontbench_baselines.common.attention import Attention, to_maps, to_tokens

type NormFactory = Callable[[int], nn.Module]


class GroupNorm(nn.Module):
    """Has the parameter names of `ChannelLayerNorm`, so that both recipes have one state dict."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.group_count = math.gcd(32, channels)
        self.scale, self.shift = nn.Parameter(torch.ones(channels)), nn.Parameter(torch.zeros(channels))

    def forward(self, x: Tensor) -> Tensor:
        return F.group_norm(x, self.group_count, self.scale, self.shift)


def build_conv_unit(in_channels: int, out_channels: int, kernel: int, norm: NormFactory) -> nn.Sequential:
    return nn.Sequential(norm(in_channels), nn.SiLU(), Conv(in_channels, out_channels, kernel))


class TimedResidual(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, time_channels: int, norm: NormFactory) -> None:
        super().__init__()
        self.first = build_conv_unit(in_channels, out_channels, 3, norm)
        self.time = nn.Linear(time_channels, out_channels)
        self.second = build_conv_unit(out_channels, out_channels, 3, norm)
        self.shortcut = Conv(in_channels, out_channels, 1) if in_channels != out_channels else nn.Identity()

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        return self.shortcut(x) + self.second(self.first(x) + self.time(time)[:, :, None, None])


class ContentAggregation(nn.Module):
    """MCA: fuses a content map into the hidden map, through channel attention."""

    def __init__(self, channels: int, content_channels: int, norm: NormFactory) -> None:
        super().__init__()
        joined_channels = channels + content_channels
        squeezed_channels = max(1, joined_channels // 32)
        self.mix = build_conv_unit(joined_channels, joined_channels, 1, norm)
        self.gate = nn.Sequential(
            nn.Linear(joined_channels, squeezed_channels, bias=False),
            nn.SiLU(),
            nn.Linear(squeezed_channels, joined_channels, bias=False),
            nn.Sigmoid(),
        )
        self.output = build_conv_unit(joined_channels, channels, 1, norm)

    def forward(self, x: Tensor, content: Tensor) -> Tensor:
        joined = torch.cat([x, content], 1)
        mixed = self.mix(joined)
        return self.output(joined + mixed * self.gate(mixed.mean((2, 3)))[:, :, None, None])


class FeedForward(nn.Module):
    """A pre-norm residual GEGLU layer."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.expand, self.output = nn.Linear(channels, 8 * channels), nn.Linear(4 * channels, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        values, gates = self.expand(self.norm(tokens)).chunk(2, 2)
        return tokens + self.output(values * F.gelu(gates))


class ResidualAttention(nn.Module):
    """Pre-norm attention to `sources`, or self-attention without them."""

    def __init__(self, channels: int, source_channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.attention = Attention(channels, source_channels, channels)
        self.output = nn.Linear(channels, channels)

    def forward(self, tokens: Tensor, sources: Tensor | None = None) -> Tensor:
        queries = self.norm(tokens)
        return tokens + self.output(self.attention(queries, queries if sources is None else sources))


class StyleTransformer(nn.Module):
    def __init__(self, channels: int, style_channels: int, norm: NormFactory) -> None:
        super().__init__()
        self.input = nn.Sequential(norm(channels), Conv(channels, channels, 1))
        self.self_attention = ResidualAttention(channels, channels)
        self.cross_attention = ResidualAttention(channels, style_channels)
        self.feed_forward, self.output = FeedForward(channels), Conv(channels, channels, 1)

    def forward(self, x: Tensor, style_tokens: Tensor) -> Tensor:
        tokens = self.cross_attention(self.self_attention(to_tokens(self.input(x))), style_tokens)
        return x + self.output(to_maps(self.feed_forward(tokens), x))


class _Tokeniser(nn.Module):
    def __init__(self, channels: int, norm: NormFactory) -> None:
        super().__init__()
        self.input = nn.Sequential(norm(channels), Conv(channels, channels, 1))
        self.norm = nn.LayerNorm(channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(to_tokens(self.input(x)))


class StructureInteraction(nn.Module):
    """RSI: a deformable convolution of a skip map, with offsets from the reference's attention to it."""

    def __init__(self, channels: int, reference_channels: int, norm: NormFactory) -> None:
        super().__init__()
        self.reference, self.skip = _Tokeniser(reference_channels, norm), _Tokeniser(channels, norm)
        self.attention = Attention(reference_channels, channels, channels)
        self.merge = nn.Sequential(nn.Linear(channels, reference_channels), FeedForward(reference_channels))
        self.offsets = nn.Sequential(norm(reference_channels), Conv(reference_channels, 18, 1))
        self.conv = Conv(channels, channels)

    def forward(self, skip: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
        """The deformed map, and the mean absolute offset in pixels."""
        tokens = self.merge(self.attention(self.reference(reference), self.skip(skip)))
        offsets = self.offsets(to_maps(tokens, skip)).to(torch.float32, memory_format=torch.contiguous_format)
        deformed = convolve_deformable(skip, offsets, self.conv.weight, self.conv.bias)
        return deformed.to(skip.dtype), offsets.abs().mean()
