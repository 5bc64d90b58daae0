import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from fontbench.toolbox.layers import Conv, compute_attention, instance_norm
from support.gradients import assert_close_with_gradients


@given(
    st.sampled_from([(3, "up"), (5, "up"), (1, "down"), (3, "down")]),
    st.integers(1, 5),
    st.integers(1, 4),
    st.integers(0, 99),
)
def test_a_folded_convolution_equals_conv2d(shape, channels, half_height, seed):
    torch.manual_seed(seed)
    kernel, resize = shape
    layer = Conv(channels, 3, kernel, resize=resize)
    torch.nn.init.normal_(layer.bias)
    x = torch.randn(2, channels, 2 * half_height, 6, requires_grad=True)
    expected = F.conv2d(
        F.interpolate(x, scale_factor=2) if resize == "up" else x, layer.weight, layer.bias, padding="same"
    )
    expected = F.avg_pool2d(expected, 2) if resize == "down" else expected
    assert_close_with_gradients(layer(x), expected, [x, layer.weight, layer.bias])


@given(st.integers(1, 4), st.integers(1, 5), st.integers(2, 6), st.booleans())
def test_instance_norm_equals_pytorchs(batch_size, channels, size, per_sample):
    torch.manual_seed(0)
    x = torch.randn(batch_size, channels, size, 5, requires_grad=True)
    scale, shift = (
        torch.randn((batch_size,) * per_sample + (channels,), requires_grad=True) for _ in range(2)
    )
    expected = F.instance_norm(x) * scale[..., None, None] + shift[..., None, None]
    assert_close_with_gradients(instance_norm(x, scale, shift), expected, [x, scale, shift])


def test_adain_sets_each_channels_mean_and_standard_deviation():
    scale, shift = torch.randn(2, 3, 5)
    output = instance_norm(torch.randn(3, 5, 8, 8) * 7 + 2, scale, shift)
    torch.testing.assert_close((output.mean((2, 3)), output.std((2, 3), correction=0)), (shift, scale.abs()))


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("max_elements", [500, 10**6])
@pytest.mark.parametrize("key_width", [2, 8])
@torch.no_grad()
def test_bfloat16_attention_matches_float32(monkeypatch, masked, max_elements, key_width):
    monkeypatch.setattr("fontbench.toolbox.layers.MAX_ATTENTION_ELEMENTS", max_elements)
    query, key, value = (torch.randn(2, 4, 16, width).bfloat16() for width in (key_width, key_width, 8))
    mask = torch.ones(16, 16, dtype=torch.bool).tril() if masked else None
    expected = F.scaled_dot_product_attention(query.float(), key.float(), value.float(), mask)
    torch.testing.assert_close(
        compute_attention(query, key, value, mask).float(), expected, atol=0.04, rtol=0
    )
