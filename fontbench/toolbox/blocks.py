"""Pre-activation blocks: norm, ReLU, then convolution."""

from typing import Literal

import torch
from torch import Tensor, nn

from fontbench.toolbox.layers import ChannelLayerNorm, Conv, InstanceNorm, Resize

type Norm = Literal["instance", "learned instance", "layer", "plain layer", "batch", "spectral", "none"]
SMALL_INIT_SCALE = 0.1
BACKGROUND_LOGIT = 0.7  # `unsigned` maps it to 0.8, the mean grey of a glyph


def build_norm(norm: Norm, channels: int) -> nn.Module | None:
    if norm in ("instance", "learned instance"):
        return InstanceNorm(channels, affine=norm == "learned instance")
    if norm in ("layer", "plain layer"):
        return ChannelLayerNorm(channels, affine=norm == "layer")
    return nn.BatchNorm2d(channels) if norm == "batch" else None


class ConvBlock(nn.Sequential):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        norm: Norm,
        resize: Resize = None,
        *,
        kernel: int = 3,
        stride: int = 1,
        dropout: float = 0,
        groups: int = 1,
    ) -> None:
        norm_layer = build_norm(norm, in_channels)
        super().__init__(
            norm_layer or nn.Identity(),
            nn.ReLU(inplace=norm_layer is not None),
            nn.Dropout2d(dropout) if dropout else nn.Identity(),
            Conv(
                in_channels,
                out_channels,
                kernel,
                stride,
                resize=resize,
                spectral=norm == "spectral",
                groups=groups,
            ),
        )


class ResidualBlock(nn.Module):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        norm: Norm,
        resize: Literal["down"] | None = None,
        *,
        dropout: float = 0,
        groups: int = 1,
    ) -> None:
        super().__init__()
        self.body = nn.Sequential(
            ConvBlock(in_channels, out_channels, norm, dropout=dropout, groups=groups),
            ConvBlock(out_channels, out_channels, norm, resize, dropout=dropout, groups=groups),
        )
        changes_shape = in_channels != out_channels or resize is not None
        self.shortcut = (
            Conv(in_channels, out_channels, 1, resize=resize, spectral=norm == "spectral", groups=groups)
            if changes_shape
            else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x) + self.shortcut(x)


def strided_encoder(width: int, norm: Norm) -> nn.Sequential:
    """An encoder with an output stride of 8 and 8 x `width` output channels."""
    return nn.Sequential(
        Conv(1, width),
        ConvBlock(width, 2 * width, norm, stride=2),
        ConvBlock(2 * width, 4 * width, norm, stride=2),
        ConvBlock(4 * width, 8 * width, norm, stride=2),
        ConvBlock(8 * width, 8 * width, norm),
    )


def build_residual_encoder(width: int, norm: Norm) -> nn.Sequential:
    """A deeper encoder with the output shape of `strided_encoder`, bounded by a sigmoid."""
    return nn.Sequential(
        Conv(1, width),
        ConvBlock(width, 2 * width, norm, "down"),
        ConvBlock(2 * width, 4 * width, norm, "down"),
        ResidualBlock(4 * width, 4 * width, norm),
        ResidualBlock(4 * width, 4 * width, norm),
        ResidualBlock(4 * width, 8 * width, norm, "down"),
        ResidualBlock(8 * width, 8 * width, norm),
        nn.Sigmoid(),
    )


def build_residual_decoder(width: int, norm: Norm) -> nn.Sequential:
    """From 8 x `width` channels at stride 8 to the logits of an image."""
    return nn.Sequential(
        *(ResidualBlock(8 * width, 8 * width, norm) for _ in range(3)),
        ConvBlock(8 * width, 4 * width, norm, "up"),
        ConvBlock(4 * width, 2 * width, norm, "up"),
        ConvBlock(2 * width, width, norm, "up"),
        ConvBlock(width, 1, norm),
    )


@torch.no_grad()
def shrink_output_layers(network: nn.Module, decoder: nn.Module) -> None:
    """The residual blocks of `network` start near the identity, and `decoder` near a uniform grey."""
    blocks = [module.body for module in network.modules() if isinstance(module, ResidualBlock)]
    for block in (*blocks, decoder):
        *_, conv = (module for module in block.modules() if isinstance(module, Conv))
        conv.weight.mul_(SMALL_INIT_SCALE)
    conv.bias.fill_(BACKGROUND_LOGIT)
