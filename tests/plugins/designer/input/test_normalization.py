import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fontbench.glyphs.skeleton import measure_stroke_width
from fontbench_designer.font.pen import rasterize_built_in
from fontbench_designer.font.tracing import trace_glyph
from fontbench_designer.input.normalization import CanvasTransform, match_generated_size
from fontbench_designer.input.user_glyphs import normalize_drawn_glyphs

CHARACTERS = "十木王田口国永一"


def move_glyph(image, scale, x=0, y=0):
    """Scales about the centre, and shifts by fractions of the image."""
    matrix = np.array([[scale, 0, 256 * (1 - scale) + 512 * x], [0, scale, 256 * (1 - scale) + 512 * y]])
    return cv2.warpAffine(np.asarray(image), matrix, (512, 512), borderValue=255)


def build_glyphs(images):
    user_glyphs = normalize_drawn_glyphs(images)
    return {c: user_glyphs.metrics.build_glyph(c, contours) for c, contours in user_glyphs.outlines.items()}


@settings(max_examples=5)
@given(seed=st.integers(0, 9999))
def test_ideographs_are_centred_and_sized_with_their_proportions(render_handwriting, seed):
    generator = np.random.default_rng(seed)
    originals = {character: render_handwriting(character, 512) for character in CHARACTERS}
    moved = {
        character: move_glyph(image, generator.uniform(0.45, 0.8), *generator.uniform(-0.1, 0.1, 2))
        for character, image in originals.items()
    }
    bounds = {character: glyph.bounds for character, glyph in build_glyphs(moved).items()}
    sizes = {character: box[1] - box[0] for character, box in bounds.items()}
    assert np.ptp([bounds[character].mean(0) for character in "十木王田国永"], axis=0).max() < 50
    assert all(0 < box[0, 0] < box[1, 0] < 1000 for box in bounds.values())
    assert sizes["木"][1] == pytest.approx(sizes["十"][1], rel=0.2)
    assert sizes["一"][1] < 300 < sizes["口"][1] < sizes["国"][1]
    for character in "十木口国":
        _, _, width, height = cv2.boundingRect((np.asarray(originals[character]) < 128).astype(np.uint8))
        assert sizes[character][0] / sizes[character][1] == pytest.approx(width / height, rel=0.05)


@pytest.mark.parametrize("pen_width", [10, 17], ids=["written larger", "cropped tighter"])
def test_an_oversized_glyph_gets_the_size_and_stroke_width_of_the_others(pen_width):
    def draw_cross(radius, width):
        image = np.full((512, 512), 255, np.uint8)
        cv2.line(image, (256 - radius, 256), (256 + radius, 256), 0, width)
        return cv2.line(image, (256, 256 - radius), (256, 256 + radius), 0, width)

    images = dict.fromkeys("十木中本", draw_cross(140, 10))
    expected = normalize_drawn_glyphs(images).references["本"]
    actual = normalize_drawn_glyphs(images | {"本": draw_cross(238, pen_width)}).references["本"]
    assert measure_stroke_width(actual) == pytest.approx(measure_stroke_width(expected), rel=0.12)
    assert (actual < 128).any(1).sum() == pytest.approx((expected < 128).any(1).sum(), rel=0.12)


def test_letters_stand_on_one_baseline_with_proportional_advances():
    generator = np.random.default_rng(0)
    images = {character: rasterize_built_in(character, 0.03) for character in "Hxoimgp7.,-"}
    images["ó"] = np.minimum(images["o"], rasterize_built_in("\N{COMBINING ACUTE ACCENT}", 0.03))
    glyphs = build_glyphs(
        {c: move_glyph(i, 0.7, *generator.uniform(-0.1, 0.1, 2)) for c, i in images.items()}
    )
    bottoms, tops = ({c: glyph.bounds[row, 1] for c, glyph in glyphs.items()} for row in (0, 1))
    assert all(abs(bottoms[character]) < 15 for character in "Hxoóim7.")
    assert all(bottoms[character] < -150 and abs(tops[character] - tops["x"]) < 30 for character in "gp")
    assert bottoms[","] < -80 < 200 < bottoms["-"] < tops["x"] < tops["H"] - 150
    assert glyphs["ó"].advance == pytest.approx(glyphs["o"].advance, abs=10)
    assert glyphs["i"].advance < 0.6 * glyphs["o"].advance < 0.5 * glyphs["m"].advance
    assert all(0 < glyph.bounds[0, 0] < glyph.bounds[1, 0] < glyph.advance for glyph in glyphs.values())


def test_a_centred_comma_moves_to_its_corner(render_handwriting):
    comma = move_glyph(rasterize_built_in("，", 0.03), 1, 0.26, -0.28)
    glyphs = build_glyphs({"永": np.asarray(render_handwriting("永", 512)), "，": comma})
    assert (glyphs["，"].bounds[1] < (400, 250)).all()


def test_generated_glyphs_get_the_size_and_centre_of_the_references(render_handwriting):
    user_glyphs = normalize_drawn_glyphs({c: np.asarray(render_handwriting(c, 512)) for c in "木国永林想"})
    shrink = CanvasTransform(0.88, (0.09, 0.04))
    generated = {c: shrink.warp_contours(trace_glyph(image)) for c, image in user_glyphs.references.items()}
    for character, contours in match_generated_size(generated, user_glyphs.references).items():
        actual, expected = (
            user_glyphs.metrics.build_glyph(character, outline).bounds
            for outline in (contours, user_glyphs.outlines[character])
        )
        assert np.abs(actual - expected).max() < 20
