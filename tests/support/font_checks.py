"""Measurements of finished fonts."""

from pathlib import Path

import numpy as np
import pytest
import uharfbuzz as harfbuzz
from fontTools.pens.recordingPen import RecordingPen
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from support.synthetic import CHARACTERS, build_font

OFL_TERMS = "This Font Software is licensed under the SIL Open Font License, Version 1.1."


def assert_passes_ots(path):
    process = pytest.importorskip("ots").sanitize(path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


def read_glyph_record(font, character):
    font.getGlyphSet()[name := font.getBestCmap()[ord(character)]].draw(pen := RecordingPen())
    return font.getGlyphID(name), font["hmtx"][name], pen.value


def shape_text(path, text, direction="ltr"):
    """Each glyph's ink box, as left, bottom, right and top from its pen position, and its advance."""
    font, buffer = harfbuzz.Font(harfbuzz.Face(Path(path).read_bytes())), harfbuzz.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    buffer.direction = direction
    harfbuzz.shape(font, buffer)
    shaped = []
    for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        extents = font.get_glyph_extents(info.codepoint)
        left, top = extents.x_bearing + position.x_offset, extents.y_bearing + position.y_offset
        box = np.array([left, top + extents.height, left + extents.width, top])
        shaped.append((box, position.x_advance - position.y_advance))
    return shaped


def render_text(path, text):
    """On a square canvas, for OCR."""
    canvas, font = Image.new("L", (128, 128), 255), ImageFont.truetype(path, 56)
    ImageDraw.Draw(canvas).text((64, 64), text, 0, font, "mm")
    return np.asarray(canvas)


def build_licensed_font(name, terms="", notice="", fs_type=0, characters=CHARACTERS[:3], **options):
    with TTFont(build_font(Path("unlicensed", name), characters=characters, **options)) as font:
        font["name"].setName(notice, 0, 3, 1, 0x409)
        font["name"].setName(terms, 13, 3, 1, 0x409)
        font["OS/2"].fsType = fs_type
        font.save(name)
    return Path(name)
