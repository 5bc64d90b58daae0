"""A 3x3 convolution for a quarter of the multiplications: F(4x4, 3x3) of Lavin and Gray (2016).

Each 6x6 tile of the input, and the kernel, are taken as polynomials and evaluated at six points along each
axis. There the convolution is a product, and one matrix takes the products back to a 4x4 tile of output.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

OUTPUT_TILE, KERNEL = 4, 3
INPUT_TILE = OUTPUT_TILE + KERNEL - 1
POINTS = 0, 0.75, -0.75, 1.5, -1.5  # and infinity; less rounding error than 0, ±1, ±2
MIN_CHANNELS, MIN_TILE_COUNT = 64, 64  # below these, the transforms cost more than they save
# With wider vectors or bfloat16, the direct kernels are faster.
_HAS_ONLY_AVX2 = torch.backends.cpu.get_cpu_capability() == "AVX2"


def _build_vandermonde(column_count: int) -> Tensor:
    rows = [[point**n for n in range(column_count)] for point in POINTS] + [[0] * (column_count - 1) + [1]]
    return torch.tensor(rows, dtype=torch.float64)


_INPUT_TRANSFORM, _KERNEL_TRANSFORM, _OUTPUT_TRANSFORM = (
    torch.kron(transform_1d.contiguous(), transform_1d.contiguous()).float()
    for transform_1d in (
        _build_vandermonde(INPUT_TILE).inverse().T,
        _build_vandermonde(KERNEL),
        _build_vandermonde(OUTPUT_TILE).T,
    )
)


def should_use_winograd(x: Tensor, weight: Tensor) -> bool:
    """False in inference, so that a generated glyph does not depend on the batch size."""
    return torch.is_grad_enabled() and is_faster_than_direct(x, weight)


def is_faster_than_direct(x: Tensor, weight: Tensor) -> bool:
    batch_size, channels, height, width = x.shape
    return (
        _HAS_ONLY_AVX2
        and x.device.type == "cpu"
        and x.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and weight.shape[1:] == (channels, KERNEL, KERNEL)
        and height % OUTPUT_TILE == width % OUTPUT_TILE == 0
        and min(channels, len(weight)) >= MIN_CHANNELS
        and batch_size * height * width >= MIN_TILE_COUNT * OUTPUT_TILE**2
    )


def convolve(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Zero-padded, with channels last. The height and width of `x` are multiples of 4."""
    return convolve_transformed(x, transform_kernel(weight), bias)


def transform_kernel(weight: Tensor) -> Tensor:
    """[36, input channels, output channels]."""
    with torch.autocast("cpu", enabled=False):  # a cached kernel may later serve float32 inputs
        return _multiply_batched(_KERNEL_TRANSFORM, weight.flatten(2).mT).permute(1, 2, 0)


def convolve_transformed(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    (batch_size, in_channels, height, width), out_channels = x.shape, len(bias)
    tiles = _ExtractTiles.apply(x.permute(0, 2, 3, 1)).view(-1, INPUT_TILE**2, in_channels)
    transformed = _multiply_batched(_INPUT_TRANSFORM, tiles).transpose(0, 1)
    products = transformed @ kernel
    result = _multiply_batched(_OUTPUT_TRANSFORM, products.transpose(0, 1))
    result = result.view(
        batch_size, height // OUTPUT_TILE, width // OUTPUT_TILE, OUTPUT_TILE, OUTPUT_TILE, out_channels
    ).transpose(2, 3)
    return (result.reshape(batch_size, height, width, out_channels) + bias).permute(0, 3, 1, 2)


def _multiply_batched(matrix: Tensor, batch: Tensor) -> Tensor:
    """Many small products stay in the cache, where one wide product would not."""
    return torch.bmm(matrix.expand(len(batch), -1, -1), batch)


class _ExtractTiles(torch.autograd.Function):
    """[samples, height, width, channels] as [samples, rows, columns, 6, 6, channels]."""

    @staticmethod
    def forward(_: Any, x: Tensor) -> Tensor:
        tiles = (
            F.pad(x, (0, 0, 1, 1, 1, 1)).unfold(1, INPUT_TILE, OUTPUT_TILE).unfold(2, INPUT_TILE, OUTPUT_TILE)
        )
        return tiles.movedim(3, -1).contiguous()

    @staticmethod
    def backward(_: Any, tiles: Tensor) -> Tensor:
        """Overlap-add. A tile overlaps three later neighbours, so four additions accumulate all tiles."""
        batch_size, rows, columns, _, _, channels = tiles.shape
        padded = tiles.new_zeros(batch_size, rows + 1, OUTPUT_TILE, columns + 1, OUTPUT_TILE, channels)
        for row_offset, band in enumerate(tiles.transpose(2, 3).split(OUTPUT_TILE, 2)):
            for column_offset, part in enumerate(band.split(OUTPUT_TILE, 4)):
                part_height, part_width = part.shape[2], part.shape[4]
                padded[
                    :,
                    row_offset : row_offset + rows,
                    :part_height,
                    column_offset : column_offset + columns,
                    :part_width,
                ] += part
        return padded.flatten(3, 4).flatten(1, 2)[
            :, 1 : rows * OUTPUT_TILE + 1, 1 : columns * OUTPUT_TILE + 1
        ]
