import numpy as np

from fontbench.glyphs.skeleton import measure_stroke_width, render_skeleton


def render_bar(half_width, grey=0):
    glyph = np.full((64, 64), 255, np.uint8)
    glyph[32 - half_width : 33 + half_width, 8:56] = grey
    return glyph


def test_skeletons_discard_the_weight_and_keep_hairlines():
    bars = render_bar(0, grey=110), render_bar(1), render_bar(5)
    widths = [measure_stroke_width(render_skeleton(glyph)) for glyph in bars]
    assert max(widths) < 1.2 * min(widths)
    assert render_skeleton(render_bar(5))[:, 32].argmin() == 32
