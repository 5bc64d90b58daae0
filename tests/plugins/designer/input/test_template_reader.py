from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from fontbench.cli import main
from fontbench.errors import UserError
from fontbench_datasets.characters.lists import get_characters_by_frequency
from fontbench_designer.input.coverage import select_covering_characters
from fontbench_designer.input.images import read_glyph_images
from fontbench_designer.input.template_pdf import LATIN_PAGE_CHARACTERS
from support.photos import compute_iou, fill_template_page, simulate_photo


def have_same_shape(first, second):
    def crop_to_ink(glyph):
        left, top, width, height = cv2.boundingRect((np.asarray(glyph) < 128).astype(np.uint8))
        return cv2.resize(np.asarray(glyph)[top : top + height, left : left + width], (256, 256))

    return compute_iou(crop_to_ink(first), crop_to_ink(second)) > 0.8


@pytest.fixture(scope="module")
def template_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "template.pdf"
    assert main(["template", f"out={path}"]) == 0
    return path


@pytest.fixture(scope="module")
def filled_page(template_path, render_handwriting):
    characters = select_covering_characters(100, get_characters_by_frequency())
    handwritten = {
        cell: np.asarray(render_handwriting("永国林"[cell % 3])) for cell in (0, 9, 44, 45, 90, 99)
    }
    return fill_template_page(template_path, handwritten), {
        characters[cell]: glyph for cell, glyph in handwritten.items()
    }


@pytest.mark.parametrize(
    ("name", "capture"),
    [
        ("scan.pdf", lambda page: page),
        ("2024.png", lambda page: page.rotate(3, Image.Resampling.BICUBIC, fillcolor=255)),
        ("IMG_1.jpg", simulate_photo),
        ("IMG_2.jpg", lambda page: simulate_photo(page, quarter_turns=1)),
        ("IMG_3.jpg", lambda page: simulate_photo(page, quarter_turns=2, max_size=1600)),
    ],
)
def test_page_is_read_from_a_scan_or_photo(filled_page, name, capture):
    page, handwritten = filled_page
    capture(page).save(name)
    actual = read_glyph_images(Path(name)).glyphs
    assert actual.keys() == handwritten.keys()
    assert all(have_same_shape(actual[character], glyph) for character, glyph in handwritten.items())


def test_pages_are_merged_and_a_single_image_overrides_them(cli, render_handwriting):
    text = get_characters_by_frequency()[:100] + "𠮷A林"
    cli("template", "out=template.pdf", f"text={text}", "paper=letter")
    glyph = np.asarray(render_handwriting("国"))
    Path("scans").mkdir()
    pages = [fill_template_page("template.pdf", dict.fromkeys(range(3), glyph), page) for page in (0, 1)]
    pages[0].save("scans/both.tif", save_all=True, append_images=pages[1:])
    render_handwriting("林").save("scans/林.png")
    actual = read_glyph_images(Path("scans")).glyphs
    assert set(actual) == set(text[:3] + text[100:])
    assert have_same_shape(actual["林"], render_handwriting("林"))


def test_page_that_is_cropped_or_empty_is_rejected(filled_page, template_path):
    page, _ = filled_page
    page.crop((0, 0, page.width, page.height * 9 // 10)).save("cut.png")
    with pytest.raises(UserError, match=r"cut.png: .* bottom right and bottom left marker is cut off"):
        read_glyph_images(Path("cut.png"))
    with pytest.raises(UserError, match=r"holds no glyphs; skipped template\.pdf \(every box is empty"):
        read_glyph_images(template_path)


def test_the_back_of_a_duplex_scan_is_skipped_even_if_the_front_shows_through(filled_page):
    page, handwritten = filled_page
    back = ImageOps.mirror(page).point(lambda value: 215 + value * 35 // 255)
    page.save("1.tif", save_all=True, append_images=[back])
    images = read_glyph_images(Path("1.tif"))
    assert images.glyphs.keys() == handwritten.keys()
    assert [entry.partition(" (")[0] for entry in images.skipped] == ["1.tif, page 2"]


def test_the_latin_page_keeps_a_small_dot_and_no_guide_lines(template_path):
    dot, stem = Image.new("L", (256, 256), 255), Image.new("L", (256, 256), 255)
    ImageDraw.Draw(dot).circle((128, 180), 5, 0)
    ImageDraw.Draw(stem).line((128, 40, 128, 185), 0, 8)
    cells = {LATIN_PAGE_CHARACTERS.index(c): np.asarray(image) for c, image in ((".", dot), ("l", stem))}
    simulate_photo(fill_template_page(template_path, cells, 1)).save("latin.jpg")
    glyphs = read_glyph_images(Path("latin.jpg")).glyphs
    assert glyphs.keys() == {".", "l"}
    assert np.ptp(np.flatnonzero((glyphs["l"] < 128).any(0))) < 30
