"""Transformer blocks with the local self-attention mask (LSAM). Tokens are [glyphs, positions, width]."""

from functools import cache
from math import isqrt

import torch
from torch import Tensor, nn

from fontbench.toolbox.layers import compute_attention

RADIUS = 2


@cache
def build_local_mask(grid_size: int, head_count: int, radius: int, device: torch.device) -> Tensor:
    """[1, heads, queries, keys], true where a query may attend. The first half of the heads are local."""
    positions = torch.cartesian_prod(*[torch.arange(grid_size, device=device)] * 2).view(-1, 2)
    is_local = (positions[:, None] - positions).abs().amax(2) <= radius
    return (is_local | (torch.arange(head_count, device=device) >= (head_count + 1) // 2).view(-1, 1, 1))[
        None
    ]


class Attention(nn.Module):
    def __init__(self, width: int, head_width: int, radius: int | None, *, cross: bool = False) -> None:
        super().__init__()
        self.head_count, self.radius = width // head_width, radius
        self.norm = nn.LayerNorm(width)
        self.memory_norm = nn.LayerNorm(width) if cross else None
        self.query, self.key_and_value, self.output = (nn.Linear(width, n * width) for n in (1, 2, 1))

    def forward(self, x: Tensor, memory: Tensor | None = None) -> Tensor:
        normed, grid_size = self.norm(x), isqrt(x.shape[1])
        source = normed if self.memory_norm is None else self.memory_norm(memory)
        # One reference's memory serves a whole batch, and is projected once.
        projected = self.query(normed), *self.key_and_value(source).expand(len(x), -1, -1).chunk(2, 2)
        query, key, value = (
            tokens.unflatten(2, (self.head_count, -1)).transpose(1, 2) for tokens in projected
        )
        mask = (
            None
            if self.radius is None
            else build_local_mask(grid_size, self.head_count, self.radius, x.device)
        )
        return x + self.output(compute_attention(query, key, value, mask).transpose(1, 2).flatten(2))


class DepthwiseConv(nn.Conv2d):
    """A residual 3x3 convolution over the token grid. Unlike attention, it has directions from the start."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1, groups=width)

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(to_feature_maps(x)).flatten(2).mT


class Block(nn.Module):
    """Self-attention and an MLP, after cross-attention if it is a decoder block."""

    def __init__(
        self, width: int, head_width: int, radius: int | None, *, cross: bool = False, depthwise: bool = False
    ) -> None:
        super().__init__()
        self.cross = Attention(width, head_width, radius, cross=True) if cross else None
        self.attention = Attention(width, head_width, radius)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        if depthwise:
            self.mlp.insert(2, DepthwiseConv(4 * width))

    def forward(self, x: Tensor, memory: Tensor | None = None) -> Tensor:
        x = self.attention(x if self.cross is None else self.cross(x, memory))
        return x + self.mlp(x)


def build_projection(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(in_channels), nn.Linear(in_channels, out_channels))


def to_feature_maps(tokens: Tensor) -> Tensor:
    return tokens.unflatten(1, (isqrt(tokens.shape[1]), -1)).permute(0, 3, 1, 2)


def merge_tokens(x: Tensor) -> Tensor:
    """Concatenate each 2x2 group of tokens into one token."""
    merged_size = isqrt(x.shape[1]) // 2
    return (
        x.reshape(len(x), merged_size, 2, merged_size, 2, -1)
        .transpose(2, 3)
        .reshape(len(x), merged_size * merged_size, -1)
    )


def split_tokens(x: Tensor, factor: int) -> Tensor:
    """Split each token into `factor` x `factor` narrower tokens."""
    grid_size = isqrt(x.shape[1])
    return (
        x.reshape(len(x), grid_size, grid_size, factor, factor, -1)
        .transpose(2, 3)
        .reshape(len(x), (grid_size * factor) ** 2, -1)
    )
