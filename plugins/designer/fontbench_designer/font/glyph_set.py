"""Completes the drawn and generated glyphs with the rest of what people type."""

import unicodedata
from collections.abc import Collection, Mapping

import numpy as np

from fontbench.glyphs.store import Pixels
from fontbench_datasets.fonts.punctuation import PUNCTUATION_CURVES
from fontbench_designer.font.letterforms import ACCENTS, DOTLESS_LETTERS, LETTERFORMS, X_HEIGHT
from fontbench_designer.font.metrics import FontGlyph
from fontbench_designer.font.pen import Pen

SPACE_WIDTHS = {" ": 0.3, "\N{NO-BREAK SPACE}": 0.3, "\N{IDEOGRAPHIC SPACE}": 1}  # fractions of the advance
ACCENT_GAP, MAX_ACCENT_TOP = 0.04, 0.875  # in ems

_PEN_CHARACTERS = "".join([*PUNCTUATION_CURVES, *LETTERFORMS]).replace(DOTLESS_LETTERS["j"], "")
_FULL_WIDTH_FORMS = "".join(c for c in map(chr, range(0xFF01, 0xFF5F)) if c not in PUNCTUATION_CURVES) + "￥"
_ACCENTED_LETTERS = "".join(
    letter
    for letter in map(chr, range(0xC0, 0x1DD))  # Latin-1, Latin Extended-A and pinyin
    if (decomposed := unicodedata.normalize("NFD", letter))[0].isascii()
    and set(decomposed[1:]) <= ACCENTS.keys()
    and letter not in "ĎďĽľŤť"  # in ď, ľ and ť the caron is an apostrophe beside the stem
)


def get_built_in_characters(base_font_characters: Collection[str] = ()) -> set[str]:
    """All that `add_built_in_glyphs` supplies. It composes no glyph from those of a font to complete."""

    def is_composable(character: str) -> bool:
        base = unicodedata.normalize("NFKD", character)[0]
        return base not in base_font_characters and base.swapcase() not in base_font_characters

    return {*SPACE_WIDTHS, *_PEN_CHARACTERS, *filter(is_composable, _FULL_WIDTH_FORMS + _ACCENTED_LETTERS)}


def add_built_in_glyphs(
    glyphs: Mapping[str, FontGlyph], content_images: Mapping[str, Pixels], existing: Collection[str], pen: Pen
) -> dict[str, FontGlyph]:
    """`glyphs`, and the characters that neither they nor `existing`, those of a font to complete, have."""
    glyphs, supplied = dict(glyphs), get_built_in_characters(existing) | content_images.keys()
    supplied.difference_update(existing)

    def filter_missing(characters: Collection[str]) -> list[str]:
        return [character for character in characters if character in supplied and character not in glyphs]

    for space in filter_missing(SPACE_WIDTHS):
        glyphs[space] = FontGlyph(round(SPACE_WIDTHS[space] * pen.metrics.advance), [])
    for character in filter_missing({*content_images, *_PEN_CHARACTERS}):
        glyphs[character] = pen.build_glyph(character, content_images.get(character))
    for character in filter_missing(_FULL_WIDTH_FORMS):
        glyph = glyphs[unicodedata.normalize("NFKC", character)]
        centred = glyph.transform((pen.metrics.advance / 2 - glyph.bounds[:, 0].mean(), 0))
        glyphs[character] = FontGlyph(pen.metrics.advance, centred.contours)
    accent_glyphs = {accent: pen.build_glyph(accent) for accent in ACCENTS}
    for character in filter_missing(_ACCENTED_LETTERS):
        base, *accents = list(unicodedata.normalize("NFD", character))
        glyph = _remove_dot(glyphs[base], pen) if base in DOTLESS_LETTERS else glyphs[base]
        for accent in accents:
            glyph = _attach_accent(glyph, accent_glyphs[accent], pen)
        glyphs[character] = glyph
    return glyphs


def _remove_dot(glyph: FontGlyph, pen: Pen) -> FontGlyph:
    limit = 0.8 * X_HEIGHT * pen.metrics.units_per_em
    return FontGlyph(glyph.advance, [contour for contour in glyph.contours if contour[0][:, 1].min() < limit])


def _attach_accent(glyph: FontGlyph, accent: FontGlyph, pen: Pen) -> FontGlyph:
    """Centres `accent` above `glyph` along the slant. It is flattened, by half at most, to fit the em box."""
    units_per_em, bounds, accent_bounds = pen.metrics.units_per_em, glyph.bounds, accent.bounds
    bottom, height = bounds[1, 1] + ACCENT_GAP * units_per_em, np.ptp(accent_bounds[:, 1])
    y_scale = np.clip((MAX_ACCENT_TOP * units_per_em - bottom) / height, 0.5, 1)
    x = bounds[:, 0].mean() + pen.metrics.slant * (bottom + height / 2 - bounds[:, 1].mean())
    offset = x - accent_bounds[:, 0].mean(), bottom - y_scale * accent_bounds[0, 1]
    return FontGlyph(glyph.advance, glyph.contours + accent.transform(offset, np.diag([1, y_scale])).contours)
