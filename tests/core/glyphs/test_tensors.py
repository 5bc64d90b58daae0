import numpy as np
import torch

from fontbench.glyphs.tensors import to_pixels, to_tensor


def test_pixels_round_trip_without_contrast_normalisation():
    pixels = np.arange(256, dtype=np.uint8).reshape(1, 16, 16)
    assert np.array_equal(to_pixels(to_tensor(pixels)), pixels)
    assert to_pixels(torch.tensor([[[[0.4, 0.6]]]])).tolist() == [[[102, 153]]]
