"""Compares two implementations in value and in gradient."""

import torch


def assert_close_with_gradients(actual, expected, inputs):
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    output_gradient = torch.randn_like(expected)
    gradients = (torch.autograd.grad(output, inputs, output_gradient) for output in (actual, expected))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
