import numpy as np
import torch

from fontbench.glyphs.skeleton import skeletonize_glyph
from fontbench_redraw.strokes import ANCHOR_COUNT, Strokes, warp_strokes
from support.strokes import SANS


def test_rasterization_keeps_the_skeleton_and_applies_the_displacement():
    glyph = SANS.face.read("永")[0]
    (strokes,) = warp_strokes([Strokes.from_glyph(glyph)], torch.full((1, ANCHOR_COUNT, 2), 4 / 128))
    image = strokes.rasterize(128)
    assert (image[np.roll(skeletonize_glyph(glyph), (4, 4), (0, 1))] < 128).mean() > 0.97
