"""Frozen VGG-16 features of glyphs, and the perceptual loss on them."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn

from fontbench.runtime.pretrained import VGG16
from fontbench.toolbox import winograd

RELU2_2, RELU3_3, RELU4_2 = 8, 15, 20  # indices into torchvision's `features`
WINOGRAD_INDICES = 7, 10, 12, 14  # the convolutions up to relu3_3 with 128 input channels or more
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class VggFeatures(nn.Module):
    """Returns the activations of the layers whose indices are in `taps`."""

    pretrained = VGG16
    mean: Tensor
    deviation: Tensor

    def __init__(self, taps: Sequence[int]) -> None:
        from torchvision.models.vgg import cfgs, make_layers  # a slow import that most commands do not need

        super().__init__()
        self.taps = taps
        with torch.device("meta"):  # skips the initialisation, which would advance the global RNG
            self.layers = make_layers(cfgs["D"])[: max(taps) + 1]
        weights = VGG16.load_tensors("features.")
        self.layers.to_empty(device="cpu").load_state_dict(
            {key: weights[key] for key in self.layers.state_dict()}
        )
        self.register_buffer("mean", torch.tensor(_IMAGENET_MEAN).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor(_IMAGENET_STD).view(3, 1, 1))
        self.requires_grad_(False).to(memory_format=torch.channels_last)
        self._winograd_kernels = {
            index: winograd.transform_kernel(layer.get_parameter("weight")).contiguous()
            for index, layer in enumerate(self.layers)
            if index in WINOGRAD_INDICES
        }

    def forward(self, images: Tensor) -> list[Tensor]:
        x = ((images - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)
        features = []
        for index, layer in enumerate(self.layers):
            if index in WINOGRAD_INDICES and winograd.is_faster_than_direct(x, layer.weight):
                x = winograd.convolve_transformed(x, self._winograd_kernels[index], layer.bias)
            else:
                x = layer(x)
            if index in self.taps:
                features.append(x)
        return features


@cache
def get_vgg_features(taps: tuple[int, ...], device: torch.device) -> VggFeatures:
    """One instance per process. Assigned to a generator's attribute, it would be saved with its weights."""
    return VggFeatures(taps).to(device)


def normalize_channels(features: Tensor) -> Tensor:
    return features * (features.square().sum(1, keepdim=True) + 1e-6).rsqrt()


def compute_feature_distance(output_features: Sequence[Tensor], target_features: Sequence[Tensor]) -> Tensor:
    """The squared distance of L2-normalised features, averaged over positions and summed over layers."""
    pairs = zip(
        map(normalize_channels, output_features), map(normalize_channels, target_features), strict=True
    )
    return torch.stack([(a - b).square().sum(1).float().mean() for a, b in pairs]).sum()


def perceptual_loss(network: nn.Module, output: Tensor, target: Tensor) -> Tensor:
    with torch.no_grad():
        target_features = network(target)
    return compute_feature_distance(network(output), target_features)
