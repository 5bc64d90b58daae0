import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fontbench_designer.font.topology import count_pieces
from fontbench_designer.font.tracing import trace_glyph
from fontbench_redraw.repair import repair_glyph
from support.strokes import KAI, SANS


@given(st.sampled_from("天人水我夜思来"), st.floats(-0.3, 0.3))
def test_a_blank_image_gets_every_stroke_in_one_piece(character, slant):
    strokes = KAI.get_strokes(character)
    slanted = strokes.displace((strokes.points[:, :2] - 0.5) @ [[0, 0], [slant, 0]])
    glyph = repair_glyph(np.full((128, 128), 255, np.uint8), slanted)
    assert count_pieces(trace_glyph(glyph)) == len(np.unique(strokes.points[:, 2]))


def test_a_speck_is_erased_and_a_whole_glyph_is_unchanged():
    strokes = SANS.get_strokes("永")
    glyph = 255 - strokes.draw_polylines(128, 5)
    speckled = glyph.copy()
    speckled[2:6, 2:6] = 0
    assert np.array_equal(repair_glyph(speckled, strokes), glyph)
