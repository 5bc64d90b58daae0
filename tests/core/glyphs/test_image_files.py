from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fontbench.errors import UserError
from fontbench.glyphs.image_files import read_glyph

GLYPH = np.tile(np.arange(0, 256, 8, dtype=np.uint8), (32, 1))


INK = Image.fromarray(255 - GLYPH)


def save_with_exif_rotation(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(GLYPH).rotate(90).save(path, exif=exif)


def make_transparent_saver(colour):
    return lambda path: Image.merge("LA", (Image.new("L", INK.size, colour), INK)).convert("RGBA").save(path)


@pytest.mark.parametrize(
    ("save", "tolerance"),
    [
        (lambda path: Image.fromarray(GLYPH).convert("RGB").save(path), 0),
        (lambda path: Image.fromarray(GLYPH).convert("RGBA").save(path), 0),
        (lambda path: Image.fromarray(GLYPH).convert("P").save(path), 0),
        (lambda path: Image.fromarray(GLYPH.astype(np.uint16) * 257).save(path), 0),
        (lambda path: Image.fromarray(GLYPH).save(path, "JPEG", quality=95), 3),
        (lambda path: Image.fromarray(GLYPH).convert("CMYK").save(path, "JPEG", quality=95), 3),
        (make_transparent_saver(0), 0),
        (make_transparent_saver(255), 0),
        (save_with_exif_rotation, 0),
    ],
)
def test_every_image_format_gives_the_same_glyph(save, tolerance):
    save(Path("a.png"))
    assert np.abs(read_glyph([Path("a.png")], 32, None).pixels - GLYPH.astype(int)).max() <= tolerance


@given(st.integers(0, 200), st.binary(min_size=1, max_size=8))
def test_a_corrupted_image_is_read_or_refused(tmp_path_factory, position, noise):
    path = tmp_path_factory.getbasetemp() / "fuzzed.png"
    Image.fromarray(GLYPH).save(path)
    data = path.read_bytes()
    path.write_bytes(data[:position] + noise + data[position + len(noise) :])
    try:
        assert read_glyph([path], 32, None).pixels.shape == (32, 32)
    except UserError as error:
        assert "fuzzed.png" in str(error)
