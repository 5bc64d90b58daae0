from io import BytesIO

import cv2
import numpy as np
import pytest
from fontTools.pens.areaPen import AreaPen
from fontTools.pens.pointPen import PointToSegmentPen
from hypothesis import given
from hypothesis import strategies as st

from fontbench_designer.font.metrics import FontMetrics
from fontbench_designer.font.name_table import NameTableInfo
from fontbench_designer.font.tracing import trace_glyph
from fontbench_designer.font.truetype import build_font, serialize_font
from support.photos import compute_iou, count_segments, rasterize_font_glyph


def test_outlines_match_the_image_with_few_segments(render_handwriting):
    images = {
        character: np.asarray(render_handwriting(character, 128)) for character in "一口回国永林想道的我"
    }
    glyphs = {
        character: FontMetrics().build_glyph(character, trace_glyph(image))
        for character, image in images.items()
    }
    font = serialize_font(build_font(glyphs, glyphs["口"], NameTableInfo("Traced", [])))
    assert (
        min(compute_iou(rasterize_font_glyph(BytesIO(font), c, 128), image) for c, image in images.items())
        > 0.95
    )
    assert np.median([count_segments(glyph) for glyph in glyphs.values()]) <= 150


def compute_signed_areas(image):
    glyph, areas = FontMetrics().build_glyph("口", trace_glyph(image)), []
    for contour in glyph.contours:
        type(glyph)(0, [contour]).draw_points(PointToSegmentPen(pen := AreaPen()))
        areas.append(pen.value * (0.88 * len(image) / 1000) ** 2)
    return sorted(areas)


def test_outer_contours_wind_clockwise_and_counters_anticlockwise():
    ring = np.full((128, 128), 255, np.uint8)
    ring[20:100, 20:100], ring[30:90, 30:90], ring[50:70, 50:70] = 0, 255, 0
    assert compute_signed_areas(ring) == pytest.approx([-6400, -400, 3600], rel=0.02)


@given(st.integers(0, 9999))
def test_random_blobs_keep_their_area(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((128, 128)), (0, 0), 3)
    image = (128 + 4000 * noise).clip(0, 255).astype(np.uint8)
    assert -sum(compute_signed_areas(image)) == pytest.approx((image < 128).sum(), rel=0.02)


@given(st.integers(0, 9999))
def test_noise_gives_finite_outlines(seed):
    image = np.random.default_rng(seed).integers(0, 256, (32, 32), np.uint8)
    assert all((np.abs(contour.points - 0.5 - 0.5j) < 0.75).all() for contour in trace_glyph(image))
