from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from fontbench_designer.input.cleaning import clean_glyph
from fontbench_designer.input.images import read_glyph_images
from support.photos import compute_iou, simulate_lighting


def make_transparent(image, ink):
    layer = Image.new("RGBA", image.size, ink)
    layer.putalpha(ImageOps.invert(image))
    return layer


def save_with_exif_rotation(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.rotate(90).save(path, exif=exif)


def add_guide_lines(image, color):
    background, last = Image.new("RGB", image.size, "white"), image.width - 1
    canvas = ImageDraw.Draw(background)
    lines = [
        (0, last // 2, last, last // 2),
        (last // 2, 0, last // 2, last),
        (1, 0, 1, last),
        (0, 1, last, 1),
    ]
    for line in lines + [(0, 0, last, last)] * (color != "black"):
        canvas.line(line, color, 2)
    background.paste("black", mask=ImageOps.invert(image))
    return background


def add_frame(image, color, width, guides=(), angle=0):
    background, size = Image.new("RGB", image.size, "white"), image.width
    canvas = ImageDraw.Draw(background)
    canvas.rectangle((4, 4, size - 5, size - 5), outline=color, width=width)
    for x, y in guides:
        canvas.line(
            (4 + x * (size - 9), 4 + y * (size - 9), size - 5 - x * (size - 9), size - 5 - y * (size - 9)),
            color,
        )
    background = background.rotate(angle, Image.Resampling.BICUBIC, fillcolor="white")
    background.paste("black", mask=ImageOps.invert(image))
    return background


IMAGE_WRITERS = {
    "black-frame.png": lambda image, path: add_frame(image, "black", 2).save(path),
    "green-frame.png": lambda image, path: add_frame(image, "#208040", 3).save(path),
    "transparent.png": lambda image, path: make_transparent(image, "black").save(path),
    "white-ink.png": lambda image, path: make_transparent(image, "white").save(path),
    "white-on-black.bmp": lambda image, path: ImageOps.invert(image).save(path),
    "exif.JPG": save_with_exif_rotation,
    "16-bit.png": lambda image, path: Image.fromarray(np.asarray(image).astype(np.uint16) * 257).save(path),
    "oversized.jpg": lambda image, path: image.resize((9000, 9000), Image.Resampling.BILINEAR).save(path),
    "shaded.jpg": lambda image, path: simulate_lighting(image).save(path, quality=70),
    "blue-ink.webp": lambda image, path: ImageOps.colorize(image, "#2840c0", "white").save(path),
    "red-guides.png": lambda image, path: add_guide_lines(image, "#e03030").save(path),
    "black-guides.tif": lambda image, path: add_guide_lines(image, "black").save(path),
    "cmyk.jpg": lambda image, path: image.convert("CMYK").save(path),
}


@pytest.mark.parametrize("file_name", IMAGE_WRITERS)
def test_every_image_variant_gives_nearly_the_same_glyph(render_handwriting, file_name):
    render_handwriting("永").save("永.png")
    IMAGE_WRITERS[file_name](
        render_handwriting("永"), variant_path := Path("U+6C38" + Path(file_name).suffix)
    )
    expected, actual = (read_glyph_images(path).glyphs["永"] for path in (Path("永.png"), variant_path))
    assert compute_iou(expected, render_handwriting("永", 512)) > 0.98
    assert compute_iou(expected, actual) > 0.94


@pytest.mark.parametrize("character", "永口")
@pytest.mark.parametrize(
    ("color", "width", "guides", "angle"),
    [
        ("#8cdc64", 3, (), 0),
        ("black", 2, (), 0),
        ("gray", 4, (), 0.7),
        ("#e03030", 2, [(0.5, 0), (0, 0.5)], 0),
        ("#e03030", 2, [(0.5, 0), (0, 0.5), (0, 0), (1, 0)], 0),
        ("black", 1, [(0.5, 0), (0, 0.5), (0, 0), (1, 0)], 0),
    ],
)
def test_an_empty_framed_cell_is_blank(character, color, width, guides, angle):
    cell = add_frame(Image.new("L", (256, 256), 255), color, width, guides, angle)
    assert clean_glyph(cell, character).min() >= 128


@pytest.mark.parametrize(("character", "inset", "has_frame"), [("田", 6, False), ("十", 50, True)])
def test_strokes_that_resemble_a_frame_or_guides_are_kept(character, inset, has_frame):
    glyph = Image.new("L", (256, 256), 255)
    canvas = ImageDraw.Draw(glyph)
    canvas.line((inset, 128, 255 - inset, 128), 0, 7)
    canvas.line((128, inset, 128, 255 - inset), 0, 7)
    if character == "田":
        canvas.rectangle((inset, inset, 255 - inset, 255 - inset), outline=0, width=7)
    cleaned = clean_glyph(add_frame(glyph, "black", 3) if has_frame else glyph, character)
    assert compute_iou(cleaned, glyph.resize((512, 512))) > 0.9
