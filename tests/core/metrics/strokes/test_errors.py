import cv2
import numpy as np
import pytest

from fontbench.metrics.strokes.errors import count_errors
from fontbench.metrics.strokes.extraction import MAX_POINTS, Skeleton
from support.metrics import compute_scores, load_metric

# 玉, as (x0, y0, x1, y1) in fractions of the canvas.
TOP, MIDDLE, BOTTOM = (0.2, 0.2, 0.8, 0.2), (0.25, 0.5, 0.75, 0.5), (0.15, 0.8, 0.85, 0.8)
STEM, DOT = (0.5, 0.2, 0.5, 0.8), (0.68, 0.62, 0.73, 0.68)
JADE = [TOP, MIDDLE, BOTTOM, STEM, DOT]


def draw_strokes(strokes, width=0.04, size=64):
    canvas = np.full((512, 512), 255, np.uint8)
    for stroke in strokes:
        x0, y0, x1, y1 = (round(512 * value) for value in stroke)
        cv2.line(canvas, (x0, y0), (x1, y1), 0, round(512 * width))
    return cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)


def count_glyph_errors(generated, truth):
    return count_errors(*(Skeleton.extract(glyph / np.float32(255)) for glyph in (generated, truth)))


@pytest.mark.parametrize("size", [64, 128, 256])
@pytest.mark.parametrize(
    ("strokes", "expected"),
    [
        (JADE, (0, 0, 0)),
        ([TOP, BOTTOM, STEM, DOT], (1, 0, 0)),
        ([MIDDLE, BOTTOM, STEM, DOT], (1, 0, 0)),
        (JADE[:-1], (1, 0, 0)),
        ([(0.15, 0.8, 0.27, 0.8), (0.37, 0.8, 0.85, 0.8), TOP, MIDDLE, STEM, DOT], (0, 1, 0)),
        ([*JADE, (0.15, 0.28, 0.15, 0.65)], (0, 0, 1)),
        ([], (5, 0, 0)),
    ],
    ids=["unchanged", "inner erased", "outer erased", "dot erased", "cut", "added", "blank"],
)
def test_each_fault_counts_once_as_its_own_kind(strokes, expected, size):
    assert count_glyph_errors(draw_strokes(strokes, size=size), draw_strokes(JADE, size=size)) == expected


def test_at_48_px_a_crossed_stroke_may_count_twice():
    generated, truth = (draw_strokes(strokes, size=48) for strokes in ([TOP, BOTTOM, STEM, DOT], JADE))
    assert count_glyph_errors(generated, truth) in {(1, 0, 0), (2, 0, 0)}


def test_one_stroke_cannot_stand_for_two_parallel_ones():
    bars = [(0.2, y, 0.8, y) for y in (0.2, 0.45, 0.55, 0.8)]
    assert count_glyph_errors(draw_strokes([TOP, (0.2, 0.48, 0.8, 0.48), bars[3]]), draw_strokes(bars)) == (
        1,
        0,
        0,
    )


@pytest.mark.parametrize("seed", range(20))
def test_another_size_slant_position_and_weight_are_no_errors(seed):
    rng = np.random.default_rng(seed)
    matrix = np.diag(rng.uniform(0.8, 1.1, 2)) + rng.uniform(-0.08, 0.08, (2, 2))
    points = (np.reshape(JADE, (-1, 2)) - 0.5) @ matrix + 0.5 + rng.uniform(-0.04, 0.04, 2)
    generated = draw_strokes(points.reshape(-1, 4), width=rng.uniform(0.012, 0.07))
    assert count_glyph_errors(generated, draw_strokes(JADE)) == (0, 0, 0)


def test_real_glyphs_have_no_errors_and_another_font_fewer_than_another_character(glyphs):
    metric, (sans, serif) = load_metric("stroke_errors"), glyphs
    assert not compute_scores(metric, serif, serif).any()
    other_font, other_character = (compute_scores(metric, g, sans) for g in (serif, np.roll(sans, 1, 0)))
    assert 2 * other_font.mean() < other_character.mean()


def test_degenerate_images_score_badly():
    truth = draw_strokes(JADE)
    noise = np.random.default_rng(0).integers(0, 256, (128, 128), np.uint8)
    assert len(Skeleton.extract(noise / np.float32(255)).points) <= MAX_POINTS
    for image in (noise, np.zeros_like(truth), np.full_like(truth, 140)):
        assert sum(count_glyph_errors(image, truth)) >= 4


def test_a_blank_truth_makes_every_stroke_spurious():
    blank = draw_strokes([])
    assert count_glyph_errors(draw_strokes(JADE), blank) == (0, 0, 5)
    assert count_glyph_errors(blank, blank) == (0, 0, 0)
