import cv2
import numpy as np

from fontbench_designer.font.topology import find_topology_error
from fontbench_designer.font.tracing import trace_glyph
from support.strokes import SANS


def draw_glyph(character):
    return 255 - SANS.get_strokes(character).draw_polylines(128, 3)


def test_whole_glyphs_pass():
    assert not any(find_topology_error(c, trace_glyph(draw_glyph(c))) for c in "一回水我赢")


def test_a_cut_stroke_is_found():
    glyph = draw_glyph("十")
    glyph[:, 30:35] = 255
    assert find_topology_error("十", trace_glyph(glyph)) == "broken"


def test_a_blot_is_found():
    glyph = cv2.erode(draw_glyph("思"), np.ones((21, 21), np.uint8))
    assert find_topology_error("思", trace_glyph(glyph)) == "merged"


def test_a_character_that_no_bundled_face_has_passes():
    assert find_topology_error("한", trace_glyph(draw_glyph("赢"))) is None
