"""Builds a new TrueType font."""

from collections.abc import Mapping
from io import BytesIO

import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables import _g_l_y_f as glyf
from fontTools.ttLib.tables.ttProgram import Program

from fontbench_designer.font.code_pages import compute_code_page_range
from fontbench_designer.font.letterforms import CAP_HEIGHT, X_HEIGHT
from fontbench_designer.font.metrics import FontGlyph, FontMetrics, get_glyph_name
from fontbench_designer.font.name_table import NameTableInfo
from fontbench_designer.font.vertical import (
    VERTICAL_SUFFIX,
    add_vert_feature,
    add_vertical_metrics,
    build_vertical_forms,
)

ASCENT, DESCENT = 980, 220  # the em box with 100 units above and below, since Latin descenders leave it
SMART_DROPOUT_PROGRAM = bytes.fromhex("b801ff85b0048d")  # SCANCTRL 511, SCANTYPE 4: keeps thin strokes whole


def build_glyf_entry(glyph: FontGlyph) -> tuple[glyf.Glyph, tuple[int, int]]:
    """A `glyf` entry, and its advance and left side bearing. TTGlyphPen would take longer than tracing."""
    entry = glyf.Glyph()
    if not glyph.contours:
        return entry, (glyph.advance, 0)
    points, on_curve = map(np.concatenate, zip(*glyph.contours, strict=True))
    entry.numberOfContours = len(glyph.contours)
    entry.endPtsOfContours = (np.cumsum([len(contour) for contour, _ in glyph.contours]) - 1).tolist()
    entry.coordinates = glyf.GlyphCoordinates()
    entry.coordinates.array.extend(points.ravel().tolist())
    entry.flags, entry.program = bytearray(on_curve.tobytes()), Program()
    entry.program.fromBytecode(b"")
    entry.recalcBounds(None)
    return entry, (glyph.advance, entry.xMin)


def build_font(glyphs: Mapping[str, FontGlyph], notdef: FontGlyph, name_info: NameTableInfo) -> TTFont:
    metrics, names = FontMetrics(), {character: get_glyph_name(character) for character in sorted(glyphs)}
    vertical_forms = build_vertical_forms({character: glyphs[character] for character in names}, metrics)
    glyphs_by_name = {".notdef": notdef} | {name: glyphs[character] for character, name in names.items()}
    glyphs_by_name |= {names[c] + VERTICAL_SUFFIX: glyph for c, glyph in vertical_forms.items()}
    entries = {name: build_glyf_entry(glyph) for name, glyph in glyphs_by_name.items()}
    builder = FontBuilder(metrics.units_per_em, isTTF=True)
    builder.setupGlyphOrder(list(glyphs_by_name))
    builder.setupCharacterMap({ord(character): name for character, name in names.items()})
    builder.setupGlyf({name: entry for name, (entry, _) in entries.items()}, calcGlyphBounds=False)
    builder.setupHorizontalMetrics({name: horizontal for name, (_, horizontal) in entries.items()})
    builder.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT)
    strings = {
        "copyright": name_info.copyright,
        "familyName": name_info.family,
        "styleName": "Regular",
        "uniqueFontIdentifier": name_info.get_postscript_name(),
        "fullName": name_info.family,
        "version": "Version 1.000",
        "psName": name_info.get_postscript_name(),
        "licenseDescription": name_info.licence,
    }
    builder.setupNameTable(strings, mac=False)
    outlined = [entry for entry, _ in entries.values() if entry.numberOfContours]
    builder.setupOS2(
        version=4,
        usWeightClass=400,
        fsType=name_info.fs_type,
        fsSelection=0xC0,  # regular; use the typographic line metrics
        sTypoAscender=ASCENT,
        sTypoDescender=-DESCENT,
        sTypoLineGap=0,
        sxHeight=round(X_HEIGHT * metrics.units_per_em),
        sCapHeight=round(CAP_HEIGHT * metrics.units_per_em),
        usWinAscent=max(ASCENT, *(entry.yMax for entry in outlined)),  # Windows clips at these two
        usWinDescent=max(DESCENT, *(-entry.yMin for entry in outlined)),
        ulCodePageRange1=compute_code_page_range(glyphs),
        yStrikeoutSize=50,
        yStrikeoutPosition=400,
    )
    builder.setupPost(underlinePosition=-130, underlineThickness=50)
    builder.font["gasp"] = gasp = newTable("gasp")
    gasp.gaspRange = {0xFFFF: 0x000A}  # there are no hints, so smooth at every size
    builder.font["prep"] = prep = newTable("prep")
    prep.program = Program()
    prep.program.fromBytecode(SMART_DROPOUT_PROGRAM)
    builder.font["maxp"].maxStackElements = 1
    y_maxima = {name: getattr(entry, "yMax", 0) for name, (entry, _) in entries.items()}
    add_vertical_metrics(builder.font, y_maxima, metrics)
    add_vert_feature(builder.font, {names[c]: names[c] + VERTICAL_SUFFIX for c in vertical_forms})
    return builder.font


def serialize_font(font: TTFont, flavor: str | None = None) -> bytes:
    font.flavor = flavor
    font.save(data := BytesIO())
    return data.getvalue()
