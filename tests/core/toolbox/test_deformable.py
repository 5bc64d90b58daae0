import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from fontbench.toolbox.deformable import (
    DeformableConv,
    convolve_deformable,
    convolve_with_grid_sample,
    convolve_with_torchvision,
)


@given(st.sampled_from([(3, 1), (7, 1), (4, 2)]), st.integers(0, 99))
def test_the_grid_sample_path_equals_torchvisions(shape, seed):
    torch.manual_seed(seed)
    (kernel, stride), x = shape, torch.randn(2, 3, 8, 6, dtype=torch.float64, requires_grad=True)
    layer, grid = DeformableConv(3, 2, kernel, stride).double(), (8 // stride, 6 // stride)
    offsets = (3 * torch.randn(2, 2 * kernel**2, *grid, dtype=torch.float64)).requires_grad_()
    mask = torch.rand(2, kernel**2, *grid, dtype=torch.float64, requires_grad=True)
    outputs = [
        path(x, offsets, layer.weight, layer.bias, stride, mask)
        for path in (convolve_with_grid_sample, convolve_with_torchvision)
    ]
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(
        *(torch.autograd.grad(y.square().sum(), [x, offsets, mask, layer.weight]) for y in outputs)
    )


def test_zero_offsets_give_a_regular_convolution_and_offsets_shift_it():
    layer, x = DeformableConv(1, 1, 3), torch.randn(1, 1, 6, 6)
    offsets = torch.zeros(1, 18, 6, 6)
    torch.testing.assert_close(
        convolve_deformable(x, offsets, layer.weight, layer.bias), F.conv2d(x, layer.weight, padding=1)
    )
    torch.nn.init.dirac_(layer.weight)
    offsets[:, 0::2] = 1
    torch.testing.assert_close(
        convolve_deformable(x, offsets, layer.weight, layer.bias)[..., :-1, :], x[..., 1:, :]
    )
