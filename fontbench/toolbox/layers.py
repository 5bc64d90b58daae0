"""Optimised normalisation, convolution and attention, each equivalent to PyTorch's own."""

import math
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from fontbench.runtime.device import get_inference_batch_size
from fontbench.toolbox import winograd

type Resize = Literal["up", "down"] | None
MAX_ATTENTION_ELEMENTS = 2**22  # in one sample's unfused attention matrices


def signed(images: Tensor) -> Tensor:
    """Normalise images from [0, 1] to [-1, 1], in the channels-last memory format."""
    return (images * 2 - 1).to(memory_format=torch.channels_last)


def unsigned(activations: Tensor) -> Tensor:
    """Convert logits to a float32 image: tanh, mapped to [0, 1]."""
    return (2 * activations.float()).sigmoid()


def instance_norm(x: Tensor, scale: Tensor | None = None, shift: Tensor | None = None) -> Tensor:
    """Instance norm with a scale and a shift per channel, or per sample and channel as in AdaIN.

    It runs as a batch norm over a [position, sample x channel] matrix. On a CPU, PyTorch's instance norm
    leaves the channels-last layout, and its group norm is ten times slower in bfloat16.
    """
    if torch.compiler.is_compiling():
        return _compute_fusable_instance_norm(x, scale, shift)
    batch_size, channels, height, width = x.shape
    matrix = x.permute(2, 3, 0, 1).reshape(height * width, batch_size * channels)
    scale, shift = (None if t is None else t.float().expand(batch_size, -1).flatten() for t in (scale, shift))
    matrix = F.batch_norm(matrix, None, None, scale, shift, training=True)
    return (
        matrix.view(height, width, batch_size, channels)
        .permute(2, 3, 0, 1)
        .contiguous(memory_format=torch.channels_last)
    )


def _compute_fusable_instance_norm(x: Tensor, scale: Tensor | None, shift: Tensor | None) -> Tensor:
    """The variance as E[x^2] - E[x]^2, which compiles to faster code than Welford's algorithm."""
    x_float32 = x.float()
    shifted = x_float32 - x_float32[:, :, :1, :1].detach()  # avoids catastrophic cancellation
    mean = shifted.mean((2, 3), keepdim=True)
    gain = ((shifted.square().mean((2, 3), keepdim=True) - mean.square()).clamp(min=0) + 1e-5).rsqrt()
    if scale is not None:
        gain = gain * scale[..., None, None]
    return ((shifted - mean) * gain + (0 if shift is None else shift[..., None, None])).to(x.dtype)


class InstanceNorm(nn.Module):
    def __init__(self, channels: int, *, affine: bool = False) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(channels)) if affine else None
        self.shift = nn.Parameter(torch.zeros(channels)) if affine else None

    def forward(self, x: Tensor) -> Tensor:
        return instance_norm(x, self.scale, self.shift)


class ChannelLayerNorm(nn.Module):
    """Layer norm over each position's channels. Unlike instance norm, it keeps a map's spatial mean."""

    def __init__(self, channels: int, *, affine: bool = True) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(channels)) if affine else None
        self.shift = nn.Parameter(torch.zeros(channels)) if affine else None

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):  # CUDA's autocast would promote the map to float32
            scale, shift = (None if t is None else t.to(x.dtype) for t in (self.scale, self.shift))
            return F.layer_norm(x.permute(0, 2, 3, 1), x.shape[1:2], scale, shift).permute(0, 3, 1, 2)


class Conv(nn.Module):
    """A zero-padded convolution with Kaiming weights; `up` upsamples its input, `down` pools its output.

    2x nearest upsampling and 2x2 average pooling are folded into the kernel. A 3x3 kernel becomes
    a 4x4 kernel with stride 2, which gives the same result with 4/9 of the multiplications.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel: int = 3,
        stride: int = 1,
        *,
        resize: Resize = None,
        spectral: bool = False,
        groups: int = 1,
    ) -> None:
        super().__init__()
        self.stride, self.padding, self.resize, self.groups = stride, kernel // 2, resize, groups
        self.weight = nn.Parameter(
            nn.init.kaiming_normal_(torch.empty(out_channels, in_channels // groups, kernel, kernel))
        )
        self.bias = nn.Parameter(torch.zeros(out_channels))
        if spectral:
            spectral_norm(self)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):  # spectral norm needs full precision
            weight = self.weight
        if self.resize is None:
            if self.stride == 1 and winograd.should_use_winograd(x, weight):
                return winograd.convolve(x, weight, self.bias)
            return F.conv2d(x, weight, self.bias, self.stride, self.padding, groups=self.groups)
        if self.resize == "down" and self.padding == 0:
            return F.conv2d(F.avg_pool2d(x, 2), weight, self.bias, groups=self.groups)
        folded_rows = F.pad(weight, (0, 0, 0, 1)) + F.pad(weight, (0, 0, 1, 0))
        folded = F.pad(folded_rows, (0, 1)) + F.pad(folded_rows, (1, 0))
        if self.resize == "down":
            return F.conv2d(x, folded / 4, self.bias, 2, self.padding, groups=self.groups)
        return F.conv_transpose2d(x, folded.flip(2, 3).transpose(0, 1), self.bias, 2, self.padding)


def compute_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None, scale: float | None = None
) -> Tensor:
    """Scaled dot-product attention on [samples, heads, positions, channels].

    On a CPU in bfloat16, explicit matrix products take 50 to 80% of the fused kernel's time while the
    attention matrix is small. Inference keeps it small by splitting the queries.
    """
    scale = scale or query.shape[-1] ** -0.5
    if query.device.type == "cpu" and query.dtype == torch.bfloat16:
        if query.shape[1:-1].numel() * key.shape[-2] <= MAX_ATTENTION_ELEMENTS:
            return _compute_unfused_attention(query * scale, key, value, mask)
        if mask is None and not torch.is_grad_enabled():
            chunks = (query * scale).split(max(1, MAX_ATTENTION_ELEMENTS // key.shape[:-1].numel()), -2)
            return torch.cat([_compute_unfused_attention(chunk, key, value) for chunk in chunks], -2)
    # The fused kernels require equal head dimensions, and zero padding changes no score.
    if padding := value.shape[-1] - key.shape[-1]:
        query, key, value = F.pad(query, (0, padding)), F.pad(key, (0, padding)), value.contiguous()
    return F.scaled_dot_product_attention(query, key, value, mask, scale=scale)


def _compute_unfused_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None
) -> Tensor:
    scores = query @ key.mT
    return (scores if mask is None else scores.masked_fill(~mask, -torch.inf)).softmax(-1) @ value


def encode_positions(maps: Tensor) -> Tensor:
    """A sinusoidal encoding of each position's row and column on the canvas: [positions, channels]."""
    channels, side = maps.shape[1], maps.shape[2]
    coordinates = (torch.arange(side, device=maps.device) + 0.5) / side
    angles = coordinates[:, None] * torch.linspace(
        math.pi / 2, 4 * math.pi, channels // 4, device=maps.device
    )
    axis = torch.cat([angles.sin(), angles.cos()], 1)
    return torch.cat(torch.broadcast_tensors(axis[:, None], axis[None]), 2).flatten(0, 1).to(maps.dtype)


def init_kaiming(network: nn.Module, mode: Literal["fan_in", "fan_out"] = "fan_in") -> None:
    """Kaiming-normal weights and zero biases for every `nn.Conv2d` and `nn.Linear` in `network`."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight, mode=mode)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def split_into_batches(images: Tensor) -> tuple[Tensor, ...]:
    return images.split(get_inference_batch_size(images.device, images.shape[-1]))
