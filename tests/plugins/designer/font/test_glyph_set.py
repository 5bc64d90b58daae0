import string

import numpy as np
import pytest
from fontTools.ttLib import TTFont

from fontbench.glyphs.ocr import OcrModel
from fontbench_datasets.characters.lists import parse_characters
from fontbench_designer.font.code_pages import compute_code_page_range
from fontbench_designer.font.glyph_set import add_built_in_glyphs, get_built_in_characters
from fontbench_designer.font.metrics import FontGlyph, FontMetrics
from fontbench_designer.font.name_table import NameTableInfo
from fontbench_designer.font.pen import Pen, rasterize_built_in
from fontbench_designer.font.spacing import estimate_slant
from fontbench_designer.font.truetype import build_font
from support.font_checks import assert_passes_ots, render_text, shape_text


@pytest.fixture(scope="module", params=[(0.015, 0.25), (0.07, 0)], ids=["thin and slanted", "bold"])
def font_path(request, tmp_path_factory):
    width, slant = request.param
    glyphs = add_built_in_glyphs({}, {}, (), Pen(width, FontMetrics(slant=slant)))
    path = tmp_path_factory.mktemp("font") / "pen.ttf"
    build_font(glyphs, glyphs["O"], NameTableInfo("Pen", [])).save(path)
    return path


def test_ascii_is_complete_legible_and_on_the_baseline(font_path):
    assert_passes_ots(font_path)
    characters = set(map(chr, TTFont(font_path).getBestCmap()))
    assert characters == get_built_in_characters() >= {*map(chr, range(32, 127)), *"āǚÉ％「」『』"}
    assert all(set(c.swapcase()) <= characters for c in characters if len(c.swapcase()) == 1)
    words = ["2027", "3456", "189", "The", "quick", "fox", "jump", "lazy", "dog", "BRAV"]
    readings = OcrModel().read(np.stack([render_text(font_path, word) for word in words]))
    assert [text for text, _ in readings] == words
    standing = "".join(sorted(set(string.ascii_letters + string.digits) - set("gjpqyQ")))
    assert all(abs(box[1]) < 25 for box, _ in shape_text(font_path, standing))


def test_vertical_text_moves_and_rotates_punctuation(font_path):
    shaped = dict(zip("，。「」『“—A", shape_text(font_path, "，。「」『“—A", "ttb"), strict=True))
    assert {advance for _, advance in shaped.values()} == {1000}
    boxes = {character: box for character, (box, _) in shaped.items()}
    assert all(left > 0 and bottom > -500 for left, bottom, _, _ in (boxes["，"], boxes["。"]))
    assert boxes["「"][3] < -500 < boxes["」"][1]
    assert np.array_equal(boxes["“"], boxes["『"])
    assert boxes["—"][3] - boxes["—"][1] > 950 > 100 > boxes["—"][2] - boxes["—"][0]


def test_accented_and_full_width_letters_use_the_drawn_letter():
    drawn = FontGlyph(777, [(np.array([[100, 0], [100, 450], [600, 0]]), np.ones(3, bool))])
    glyphs = add_built_in_glyphs({"a": drawn}, {}, "e", Pen(0.03, FontMetrics()))
    assert glyphs["á"].advance == 777
    assert glyphs["á"].contours[1][0][:, 1].min() > 450
    assert glyphs["ａ"].bounds.tolist() == [[250, 0], [750, 450]]
    assert not glyphs.keys() & set("eéÉ")
    assert glyphs.keys() == get_built_in_characters("e") - {"e"}
    assert len(glyphs["í"].contours) == 2


@pytest.mark.parametrize("slant", [-0.15, 0, 0.3])
def test_the_slant_of_upright_strokes_is_estimated(slant):
    rows = rasterize_built_in("H", 0.03)
    sheared = np.stack([np.roll(row, round(slant * (256 - y))) for y, row in enumerate(rows)])
    assert estimate_slant(sheared[None]) == pytest.approx(slant, abs=0.03)


@pytest.mark.parametrize(
    ("characters", "expected_bits"),
    [
        ("gb2312", {18}),
        ("big5", {20}),
        ("jis1", {17}),
        ("gb2312-1,big5-1,latin", {0, 18, 20}),
        ("永和", {18}),
        ("永和あ", {17}),
        ("한Я", {2, 19}),
    ],
)
def test_code_pages_follow_the_scripts(characters, expected_bits):
    assert compute_code_page_range(parse_characters(characters)) == sum(1 << bit for bit in expected_bits)
