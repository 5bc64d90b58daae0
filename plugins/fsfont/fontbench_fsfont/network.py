"""FSFont's generator: two encoders, the Style Aggregation Module and a decoder."""

import torch
from torch import Tensor, nn

from fontbench.toolbox.blocks import (
    ConvBlock,
    Norm,
    build_residual_decoder,
    build_residual_encoder,
    shrink_output_layers,
    strided_encoder,
)
from fontbench.toolbox.layers import signed, unsigned
from fontbench_fsfont import FSFontConfig
from fontbench_fsfont.sam import StyleAggregation, StyleAverage

NORMS: dict[str, Norm] = {"instance": "learned instance", "layer": "layer"}


def list_feature_maps(encoder: nn.Sequential, x: Tensor) -> list[Tensor]:
    """The last map of each resolution."""
    maps_by_size = {}
    for layer in encoder:
        x = layer(x)
        maps_by_size[x.shape[2]] = x
    return list(maps_by_size.values())


class Network(nn.Module):
    def __init__(self, config: FSFontConfig) -> None:
        super().__init__()
        w, norm = config.width, NORMS[config.norm]
        self.reference_encoder = build_residual_encoder(w, norm)
        self.content_encoder = strided_encoder(w, norm if config.content_norm else "none")
        self.aggregation = StyleAggregation(8 * w, config) if config.sam else StyleAverage()
        self.decoder = nn.Sequential(
            ConvBlock(16 * w, 8 * w, norm, kernel=1), *build_residual_decoder(w, norm)
        )
        if config.small_init:
            shrink_output_layers(self, self.decoder)

    def encode_references(self, references: Tensor) -> Tensor:
        return self.aggregation.project_references(self.reference_encoder(signed(references)))

    def encode_content(self, images: Tensor) -> Tensor:
        return self.content_encoder(signed(images))

    def aggregate_style(self, content: Tensor, keys_values: Tensor) -> Tensor:
        """The decoder's input. `keys_values` is [glyphs, k, ...], for any k."""
        return torch.cat([self.aggregation(content, keys_values), content], 1)

    def decode(self, features: Tensor) -> Tensor:
        return unsigned(self.decoder(features.contiguous(memory_format=torch.channels_last)))
