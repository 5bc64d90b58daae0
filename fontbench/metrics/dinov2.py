"""The forward pass of DINOv2 ViT-S/14 (Oquab et al., 2023), for greyscale images."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from fontbench.runtime.pretrained import DINOV2_SMALL

PATCH_SIZE, HEAD_COUNT, NORM_EPSILON = 14, 6, 1e-6
INPUT_MEAN, INPUT_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Dinov2:
    """The first `block_count` of the 12 blocks and the final norm, on images resized to `input_size`."""

    def __init__(self, input_size: int, block_count: int, device: torch.device) -> None:
        self._input_size, self._block_count, self._device = input_size, block_count, device
        weights = DINOV2_SMALL.load_tensors()
        positions = weights["embeddings.position_embeddings"][0]
        side = math.isqrt(len(positions) - 1)
        grid = F.interpolate(
            positions[1:].T.view(1, -1, side, side), input_size // PATCH_SIZE, mode="bicubic"
        )
        self._patch_positions = grid.flatten(2).mT.to(device)
        self._class_token = (weights["embeddings.cls_token"] + positions[0]).to(device)
        self._weights = {name: weight.to(device) for name, weight in weights.items()}
        self._mean, self._std = torch.tensor([INPUT_MEAN, INPUT_STD], device=device).view(2, 3, 1, 1)

    def extract_patch_features(self, images: Tensor) -> Tensor:
        """[images, patches, 384]."""
        resized = F.interpolate(images.to(self._device), self._input_size, mode="bilinear", antialias=True)
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            weight, bias = self._get_parameters("embeddings.patch_embeddings.projection")
            patches = F.conv2d((resized - self._mean) / self._std, weight, bias, PATCH_SIZE).flatten(2).mT
            x = torch.cat([self._class_token.expand(len(images), 1, -1), patches + self._patch_positions], 1)
            for index in range(self._block_count):
                x = self._apply_block(x, f"encoder.layer.{index}")
        return self._apply_norm(x[:, 1:], "layernorm")

    def _apply_block(self, x: Tensor, block: str) -> Tensor:
        normed = self._apply_norm(x, f"{block}.norm1")
        query, key, value = (
            self._apply_linear(normed, f"{block}.attention.attention.{name}")
            .unflatten(2, (HEAD_COUNT, -1))
            .transpose(1, 2)
            for name in ("query", "key", "value")
        )
        attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        update = self._apply_linear(attended, f"{block}.attention.output.dense")
        x = x.addcmul(update, self._weights[f"{block}.layer_scale1.lambda1"])
        hidden = F.gelu(self._apply_linear(self._apply_norm(x, f"{block}.norm2"), f"{block}.mlp.fc1"))
        update = self._apply_linear(hidden, f"{block}.mlp.fc2")
        return x.addcmul(update, self._weights[f"{block}.layer_scale2.lambda1"])

    def _apply_linear(self, x: Tensor, layer: str) -> Tensor:
        """As a channels-last 1x1 convolution: on an AMD CPU, oneDNN is twice as fast as `F.linear`'s MKL."""
        weight, bias = self._get_parameters(layer)
        return F.conv2d(x[:, None].permute(0, 3, 1, 2), weight[..., None, None], bias).permute(0, 2, 3, 1)[
            :, 0
        ]

    def _apply_norm(self, x: Tensor, layer: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *self._get_parameters(layer), NORM_EPSILON)

    def _get_parameters(self, layer: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
