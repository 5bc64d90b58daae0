"""Renders the fonts that tests build, and compares their glyphs."""

import numpy as np

from fontbench_datasets.fonts.font_file import FontSource
from fontbench_datasets.fonts.render import FaceRenderer
from support.synthetic import CHARACTERS


def render_face(*sources, characters=CHARACTERS, size=64):
    sources = [source if isinstance(source, FontSource) else FontSource(source) for source in sources]
    return {glyph.character: glyph for glyph in FaceRenderer(sources, characters).render_glyphs(size)}


def assert_same_glyphs(first, second):
    assert first.keys() == second.keys()
    for character, glyph in first.items():
        assert glyph.shape == second[character].shape
        assert (
            np.abs(glyph.pixels.astype(int) - second[character].pixels).mean() < 4
        )  # hinting differs by format
