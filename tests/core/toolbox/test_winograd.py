import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from fontbench.toolbox import winograd
from fontbench.toolbox.layers import Conv
from support.gradients import assert_close_with_gradients


@given(st.integers(1, 3), st.integers(1, 5), st.integers(1, 3), st.integers(1, 3), st.integers(0, 99))
def test_winograds_convolution_equals_conv2d_to_the_second_derivative(
    batch_size, channels, rows, columns, seed
):
    torch.manual_seed(seed)
    x = torch.randn(batch_size, channels, 4 * rows, 4 * columns, requires_grad=True)
    weight, bias = (torch.randn(shape, requires_grad=True) for shape in ((2, channels, 3, 3), (2,)))

    def convolve_both_ways():
        return winograd.convolve(x, weight, bias), F.conv2d(x, weight, bias, padding=1)

    assert_close_with_gradients(*convolve_both_ways(), [x, weight, bias])
    input_gradients = (
        torch.autograd.grad(output.square().mean(), x, create_graph=True)[0]
        for output in convolve_both_ways()
    )
    assert_close_with_gradients(*input_gradients, [x, weight])


@pytest.mark.parametrize("options", [{}, {"stride": 2}, {"groups": 2}, {"kernel": 1}, {"kernel": 5}])
@pytest.mark.parametrize("size", [16, 18])
def test_conv_uses_winograd_only_in_training_and_for_supported_shapes(monkeypatch, options, size):
    monkeypatch.setattr(winograd, "_HAS_ONLY_AVX2", True)
    layer, x = Conv(64, 64, **options), torch.randn(4, 64, size, size)
    with torch.no_grad():
        inference_output = layer(x)
    torch.testing.assert_close(training_output := layer(x), inference_output, atol=1e-4, rtol=1e-4)
    assert torch.equal(training_output, inference_output) == (bool(options) or size == 18)
