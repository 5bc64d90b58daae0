"""Deformable convolution, with or without modulation."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import deform_conv2d


class DeformableConv(nn.Module):
    """Each kernel tap has an offset and a modulation scalar, predicted from the `guide` feature map."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel: int,
        stride: int = 1,
        guide_channels: int | None = None,
    ) -> None:
        super().__init__()
        self.stride, self.padding = stride, (kernel - 1) // 2
        conv = nn.Conv2d(in_channels, out_channels, kernel)
        self.weight, self.bias = conv.weight, nn.Parameter(torch.zeros(out_channels))
        self.guide_weight = nn.Parameter(
            torch.zeros(3 * kernel**2, guide_channels or in_channels, kernel, kernel)
        )
        self.guide_bias = nn.Parameter(torch.zeros(3 * kernel**2))

    def forward(self, x: Tensor, guide: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The result, and the offsets in pixels, interleaved (dy, dx) per tap."""
        guide = x if guide is None else guide
        predicted = F.conv2d(guide, self.guide_weight, self.guide_bias, self.stride, self.padding)
        predicted = predicted.to(torch.float32, memory_format=torch.contiguous_format)
        offsets, mask = predicted.split(len(self.guide_bias) // 3 * 2, 1)
        return convolve_deformable(x, offsets, self.weight, self.bias, self.stride, mask.sigmoid()), offsets


def convolve_deformable(
    x: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor, stride: int = 1, mask: Tensor | None = None
) -> Tensor:
    """`offsets` is contiguous float32, in pixels, interleaved (dy, dx) per tap. `mask` scales each tap."""
    convolve = convolve_with_torchvision if x.is_cuda else convolve_with_grid_sample
    result = convolve(x.float(), offsets, weight, bias, stride, mask)
    return result.contiguous(memory_format=torch.channels_last)


def convolve_with_torchvision(
    x: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor, stride: int, mask: Tensor | None
) -> Tensor:
    with torch.autocast(x.device.type, enabled=False):
        return deform_conv2d(x, offsets, weight, bias, stride, (weight.shape[2] - 1) // 2, mask=mask)


def convolve_with_grid_sample(
    x: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor, stride: int, mask: Tensor | None
) -> Tensor:
    """The same result through `grid_sample`. Torchvision's CPU kernel is scalar and uses one core."""
    (batch_size, _, height, width), kernel = offsets.shape, weight.shape[2]
    kernel_range = torch.arange(kernel, device=x.device) - (kernel - 1) // 2
    tap_offsets = torch.cartesian_prod(kernel_range, kernel_range)[:, :, None, None]
    positions = stride * torch.stack(
        torch.meshgrid(
            torch.arange(height, device=x.device), torch.arange(width, device=x.device), indexing="ij"
        )
    )
    sample_y, sample_x = (offsets.unflatten(1, (-1, 2)) + (tap_offsets + positions + 0.5)).unbind(2)
    grid = torch.stack([sample_x * (2 / x.shape[3]) - 1, sample_y * (2 / x.shape[2]) - 1], 4)
    sampled = F.grid_sample(x.contiguous(), grid.flatten(2, 3), align_corners=False)
    if mask is not None:
        sampled = sampled * mask.flatten(2)[:, None]
    result = torch.baddbmm(bias[:, None], weight.flatten(1).expand(batch_size, -1, -1), sampled.flatten(1, 2))
    return result.unflatten(2, (height, width))
