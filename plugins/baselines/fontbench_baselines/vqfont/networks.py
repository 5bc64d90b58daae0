"""VQ-Font's generator: styled codes for the local style, weighted reference maps for the global style."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.toolbox.blocks import (
    ConvBlock,
    Norm,
    build_residual_decoder,
    build_residual_encoder,
    shrink_output_layers,
)
from fontbench.toolbox.layers import signed, unsigned
from fontbench_baselines.common.attention import Attention, to_maps, to_tokens
from fontbench_baselines.vqfont import VQFontConfig

STYLING_LAYER_COUNT = 3


class FontStyle(NamedTuple):
    """Each field has one row for each font."""

    maps: Tensor  # [fonts, k, channels, height, width], from the reference encoder
    codes: Tensor  # [fonts, codes, channels]: the styled codes


class CodeStyling(nn.Module):
    """Each code attends to all positions of all references. As in the release, logits are not scaled."""

    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.attention = Attention(channels, channels, channels, heads, scale=1)
        self.output, self.norm = nn.Linear(channels, channels, bias=False), nn.LayerNorm(channels, 1e-6)

    def forward(self, codes: Tensor, reference_tokens: Tensor) -> Tensor:
        return self.norm(codes + self.output(self.attention(codes, reference_tokens)))


class CodeReading(nn.Module):
    """Each position of the content map matches the unstyled codes, and reads the styled ones."""

    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.attention = Attention(channels, channels, channels, heads)
        self.output, self.norm = nn.Linear(channels, channels, bias=False), nn.LayerNorm(channels, 1e-6)

    def forward(self, content: Tensor, codes: Tensor, styled_codes: Tensor) -> Tensor:
        attention = self.attention
        query, value = attention.query(to_tokens(content)), attention.value(styled_codes)
        attended = attention.attend(query, attention.key(codes).expand_as(value), value)
        return to_maps(self.output(self.norm(attended + query)), content)


def compute_global_weights(content: Tensor, reference_content: Tensor) -> Tensor:
    """[glyphs, k]: a softmax over the cosines between a target's content map and its references'."""
    target, references = content.flatten(1)[:, None].float(), reference_content.flatten(2).float()
    return F.cosine_similarity(target, references, 2).softmax(1)


def compute_global_style(weights: Tensor, reference_maps: Tensor) -> Tensor:
    return (weights[:, :, None, None, None].to(reference_maps.dtype) * reference_maps).sum(1)


@torch.no_grad()
def init_xavier(network: nn.Module) -> None:
    for parameter in network.parameters():
        if parameter.ndim > 1:
            nn.init.xavier_normal_(parameter, 2**0.5)


class Network(nn.Module):
    """All that phase 2 trains."""

    def __init__(self, config: VQFontConfig) -> None:
        super().__init__()
        width, channels = config.width, 8 * config.width
        norm: Norm = "plain layer" if config.layer_norm else "instance"
        self.reference_encoder = build_residual_encoder(width, norm)
        self.styling = nn.ModuleList(CodeStyling(channels, config.heads) for _ in range(STYLING_LAYER_COUNT))
        self.reading = CodeReading(channels, config.heads)
        self.fusion = ConvBlock(3 * channels, channels, norm, kernel=1)
        self.decoder = build_residual_decoder(width, norm)
        if config.small_init:
            shrink_output_layers(self, self.decoder)
        else:
            init_xavier(self)

    def encode_references(self, images: Tensor) -> Tensor:
        return self.reference_encoder(signed(images))

    def style_codes(self, codes: Tensor, reference_maps: Tensor) -> FontStyle:
        """`reference_maps` is [fonts, k, channels, height, width], for any k."""
        tokens = to_tokens(reference_maps).flatten(1, 2)
        styled_codes = codes.expand(len(reference_maps), -1, -1)
        for layer in self.styling:
            styled_codes = layer(styled_codes, tokens)
        return FontStyle(reference_maps, styled_codes)

    def aggregate_style(self, content: Tensor, codes: Tensor, style: FontStyle, weights: Tensor) -> Tensor:
        """The decoder's input. `style` has one font for each content map, or one for all."""
        local_style = self.reading(content, codes, style.codes.expand(len(content), -1, -1))
        return torch.cat([local_style, content, compute_global_style(weights, style.maps)], 1)

    def decode(self, features: Tensor) -> Tensor:
        return unsigned(self.decoder(self.fusion(features.contiguous(memory_format=torch.channels_last))))
