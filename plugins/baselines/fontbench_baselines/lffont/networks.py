"""LF-Font's generator: component-conditioned styles, their factors, and the decoder."""

from collections.abc import Hashable, Sequence

import torch
from torch import Tensor, nn

from fontbench.glyphs.tensors import on_device
from fontbench.toolbox.blocks import strided_encoder
from fontbench.toolbox.layers import signed
from fontbench_baselines.common.localized import Scales, SkipDecoder, Trunk, build_stem, mix_encodings


class ComponentEncoder(nn.Module):
    def __init__(self, width: int, component_count: int) -> None:
        super().__init__()
        self.stem, self.trunk = build_stem(width), Trunk(width)
        self.biases = nn.Parameter(torch.zeros(component_count, 4 * width, 1, 1))

    def forward(self, images: Tensor, components: Sequence[Sequence[int]]) -> Scales:
        """One encoding for each component listed for each image. The stem runs once per image."""
        image_indices = on_device(
            [index for index, component_ids in enumerate(components) for _ in component_ids], images.device
        )
        ids = on_device(
            [component for component_ids in components for component in component_ids], images.device
        )
        x = self.stem(signed(images))
        x = (x[image_indices] + self.biases[ids].to(x.dtype)).contiguous(memory_format=torch.channels_last)
        return Scales(*(maps.sigmoid() for maps in self.trunk(x)))


class Factor(nn.Module):
    """`rank` copies of a map, each scaled per channel and shifted."""

    def __init__(self, channels: int, rank: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.randn(rank, channels, 1, 1))
        self.shift = nn.Parameter(torch.randn(rank, 1, 1, 1))

    def forward(self, maps: Tensor) -> Tensor:
        return maps.unsqueeze(1) * self.scale + self.shift


class Network(nn.Module):
    def __init__(self, width: int, component_count: int, rank: int) -> None:
        super().__init__()
        self.component_encoder = ComponentEncoder(width, component_count)
        self.content_encoder = strided_encoder(width, "instance")
        self.decoder = SkipDecoder(width, 4 * width, 16 * width)
        self.font_factors = nn.ModuleList(Factor(multiplier * width, rank) for multiplier in (4, 8))
        self.component_factors = nn.ModuleList(Factor(multiplier * width, rank) for multiplier in (4, 8))

    def multiply_factors(self, font_encodings: Scales, component_encodings: Scales) -> Scales:
        """Style maps from mean encodings. Factors are affine, so the factor of a mean is the mean factor."""
        scales = zip(
            self.font_factors, font_encodings, self.component_factors, component_encodings, strict=True
        )
        return Scales(*((font(a) * component(b)).sum(1) for font, a, component, b in scales))

    def reconstruct_from_factors(self, last: Tensor) -> Tensor:
        """Each encoding reconstructed from its font factor and its component factor."""
        return (self.font_factors[1](last) * self.component_factors[1](last)).sum(1)

    def compute_consistency_loss(
        self, encodings: Scales, fonts: Sequence[Hashable], components: Sequence[int]
    ) -> Tensor:
        """The variance of the font factors within each font, and of the component factors within each ID."""
        losses = []
        for factors, groups in ((self.font_factors, fonts), (self.component_factors, components)):
            group_mean_matrix = build_mean_matrix(groups, groups)
            weights = on_device(group_mean_matrix.diagonal() / len(set(groups)), encodings.last.device)
            for factor, maps, means in zip(
                factors, encodings, mix_encodings(group_mean_matrix, encodings), strict=True
            ):
                gain = factor.get_parameter("scale").square().mean(0).flatten()
                losses.append(
                    ((maps - means).square().mean((2, 3)).float() * gain).mean(1).mul(weights).sum()
                )
        return torch.stack(losses).sum()

    def decode(self, content: Tensor, style: Scales) -> Tensor:
        maps = self.content_encoder(signed(content))
        return self.decoder(style.skip, torch.cat([style.last.to(maps.dtype), maps], 1))


def build_mean_matrix(requested_keys: Sequence[Hashable], keys: Sequence[Hashable]) -> Tensor:
    """A matrix whose rows average the encodings that have each of `requested_keys`."""
    if missing_keys := set(requested_keys) - set(keys):
        raise ValueError(f"no reference has the key {missing_keys.pop()}")
    matches = torch.tensor(
        [[float(key == requested_key) for key in keys] for requested_key in requested_keys]
    )
    return matches / matches.sum(1, keepdim=True)
