from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fontbench.errors import UserError
from fontbench_designer.input.images import read_glyph_images
from fontbench_designer.input.user_glyphs import read_user_glyphs
from support.photos import compute_iou

SKIPPED_FILES = {
    "水.png": (b"not an image", "not a readable image"),
    "scan.pdf": (b"not a PDF", "not a readable PDF"),
    "工.svg": (b"<svg", "not a readable SVG"),
    "IMG_7.HEIC": (b"", "unsupported format; save it as PNG or JPEG"),
    "notes.txt": (b"", "not an image"),
    "丁.png": (Image.new("L", (64, 64), 250), "blank"),
    "U+0020.png": (Image.new("L", (64, 64), 255), "blank"),
    "水 (1).png": (Image.radial_gradient("L"), "not named after one character"),
}


def test_blank_and_stray_files_are_skipped_and_named_in_one_warning(references_directory, caplog):
    for name, (content, _) in SKIPPED_FILES.items():
        path = references_directory / name
        path.write_bytes(content) if isinstance(content, bytes) else content.save(path)
    assert set(read_glyph_images(references_directory).glyphs) == set("江林永")
    (warning,) = caplog.messages
    for name, (_, cause) in SKIPPED_FILES.items():
        assert f"{name} ({cause}" in warning


def test_a_directory_without_glyphs_is_an_error_that_names_its_files():
    Image.new("L", (64, 64), 255).save("丁.png")
    with pytest.raises(UserError, match=r"holds no glyphs; skipped 丁\.png \(blank\)"):
        read_glyph_images(Path())


def test_different_images_of_one_character_are_an_error(references_directory):
    Image.radial_gradient("L").save(references_directory / "U+6C38.png")
    with pytest.raises(UserError, match=r"永\.png and U\+6C38\.png are different images of 永"):
        read_glyph_images(references_directory)


def test_a_wrongly_named_image_is_reported_and_is_no_reference(
    references_directory, render_handwriting, caplog
):
    render_handwriting("国").save(references_directory / "木.png")
    user_glyphs = read_user_glyphs(references_directory)
    assert caplog.messages == ["check these file names: 木.png looks like 国, not 木"]
    assert "木" in user_glyphs.outlines
    assert set(user_glyphs.references) == set("江林永")


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ('viewBox="0 0 8 8"', '<path d="M2 3H6V4H2Z"/>'),
        ('viewBox="0 0 8 8" width="20mm" height="20mm"', '<path d="M2 3.5H6" stroke="navy"/>'),
        ('viewBox="0 2 8 4"', '<g transform="translate(2 3)"><rect width="4" height="1" fill="white"/></g>'),
        ('viewBox="0 0 8 8" width="90000" height="90000"', '<path d="M2 3H6V4H2Z"/>'),
    ],
)
def test_an_svg_glyph_is_read(size, shape):
    Path("一.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{shape}</svg>')
    expected = np.full((512, 512), 255)
    expected[192:256, 128:384] = 0
    assert compute_iou(read_glyph_images(Path("一.svg")).glyphs["一"], expected) > 0.95


@pytest.mark.slow
def test_a_200_megapixel_jpeg_is_reduced(render_handwriting):
    photo = Image.new("L", (16320, 12240), 255)
    photo.paste(render_handwriting("永").resize((12240, 12240), Image.Resampling.NEAREST), (2040, 0))
    photo.save("永.jpg")
    glyph = read_glyph_images(Path("永.jpg")).glyphs["永"]
    assert compute_iou(glyph[64:-64, 64:-64], render_handwriting("永", 384)) > 0.9
