"""Reads and writes UFO sources, for font editors. Written outlines are cubic."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

from fontTools.misc.roundTools import otRound
from fontTools.pens.basePen import decomposeQuadraticSegment
from fontTools.pens.filterPen import FilterPen
from fontTools.pens.pointPen import SegmentToPointPen
from fontTools.pens.reverseContourPen import ReverseContourPen
from fontTools.pens.roundingPen import RoundingPointPen
from fontTools.ttLib import TTFont
from ufo2ft import compileTTF
from ufoLib2 import Font

from fontbench.files import stage_directory
from fontbench_designer.font.completion import BaseFont
from fontbench_designer.font.metrics import FontMetrics
from fontbench_designer.font.truetype import serialize_font
from fontbench_designer.font.vertical import (
    LANGUAGE_SYSTEMS,
    VERTICAL_SUFFIX,
    format_vert_feature,
    get_vertical_origin,
)

LAYOUT_TABLES = ("GDEF", "GPOS", "GSUB", "BASE")
TTX_DIRECTORY = "com.github.fonttools.ttx"  # fontmake merges the tables in this directory of a UFO's data
# The attributes of fontinfo.plist, with the name id or table field that each holds.
NAME_ATTRIBUTES = {
    "copyright": 0,
    "styleMapFamilyName": 1,
    "openTypeNameUniqueID": 3,
    "postscriptFullName": 4,
    "openTypeNameVersion": 5,
    "postscriptFontName": 6,
    "trademark": 7,
    "openTypeNameManufacturer": 8,
    "openTypeNameDesigner": 9,
    "openTypeNameDescription": 10,
    "openTypeNameLicense": 13,
    "openTypeNameLicenseURL": 14,
    "openTypeNamePreferredFamilyName": 16,
    "openTypeNamePreferredSubfamilyName": 17,
}
TABLE_ATTRIBUTES = {
    "unitsPerEm": ("head", "unitsPerEm"),
    "ascender": ("hhea", "ascent"),
    "descender": ("hhea", "descent"),
    "xHeight": ("OS/2", "sxHeight"),
    "capHeight": ("OS/2", "sCapHeight"),
    "italicAngle": ("post", "italicAngle"),
    "postscriptUnderlinePosition": ("post", "underlinePosition"),
    "postscriptUnderlineThickness": ("post", "underlineThickness"),
    "openTypeHheaAscender": ("hhea", "ascent"),
    "openTypeHheaDescender": ("hhea", "descent"),
    "openTypeHheaLineGap": ("hhea", "lineGap"),
    "openTypeOS2TypoAscender": ("OS/2", "sTypoAscender"),
    "openTypeOS2TypoDescender": ("OS/2", "sTypoDescender"),
    "openTypeOS2TypoLineGap": ("OS/2", "sTypoLineGap"),
    "openTypeOS2WinAscent": ("OS/2", "usWinAscent"),
    "openTypeOS2WinDescent": ("OS/2", "usWinDescent"),
    "openTypeOS2WeightClass": ("OS/2", "usWeightClass"),
    "openTypeVheaVertTypoAscender": ("vhea", "ascent"),
    "openTypeVheaVertTypoDescender": ("vhea", "descent"),
    "openTypeVheaVertTypoLineGap": ("vhea", "lineGap"),
}
UPDATED_ATTRIBUTES = ("openTypeOS2WinAscent", "openTypeOS2WinDescent")  # even if a UFO source sets them
STYLE_MAP_STYLES = ("regular", "bold", "italic", "bold italic")


def is_ufo(path: Path) -> bool:
    return path.suffix.lower() == ".ufoz" or (path / "metainfo.plist").is_file()


def compile_ufo(path: Path) -> bytes:
    """A TrueType font with the source's glyph names."""
    with Font.open(path) as ufo:
        ufo.info.openTypeOS2Type = ufo.info.openTypeOS2Type or []  # ufo2ft's default restricts embedding
        return serialize_font(compileTTF(ufo, useProductionNames=False, inplace=True))


def write_ufo(path: Path, font: TTFont, base: BaseFont | None, metrics: FontMetrics) -> None:
    """`font` is the finished font. If it completes a UFO, only its additions are copied into that source."""
    if base and is_ufo(base.path):
        ufo = Font.open(base.path, lazy=False)
        base_glyph_count = TTFont(BytesIO(base.data))["maxp"].numGlyphs
        names = _copy_glyphs(font, ufo, font.getGlyphOrder()[base_glyph_count:])
        _append_vert_feature(ufo, names)
    else:
        ufo = Font()
        names = _copy_glyphs(font, ufo, font.getGlyphOrder())
        ufo.glyphOrder = list(names.values())
        if base:
            _copy_layout_tables(font, ufo)
        else:
            _append_vert_feature(ufo, names)
    _copy_info(font, ufo)
    for glyph in ufo:
        if not glyph.height:
            glyph.height, glyph.verticalOrigin = metrics.units_per_em, get_vertical_origin(metrics)
    with stage_directory(path) as staged_path:
        ufo.save(staged_path, validate=False)


class _CubicPen(FilterPen):  # type: ignore[misc]
    """Elevates each quadratic curve. Qu2CuPen would merge some, in time cubic in a spline's length."""

    def qCurveTo(self, *points: Any) -> None:
        if points[-1] is None:  # a contour of only off-curve points
            self.moveTo(((points[0][0] + points[-2][0]) / 2, (points[0][1] + points[-2][1]) / 2))
            points = (*points[:-1], self.current_pt)
        for (x, y), end in decomposeQuadraticSegment(points):
            handles = (((2 * x + x_end) / 3, (2 * y + y_end) / 3) for x_end, y_end in (self.current_pt, end))
            self.curveTo(*handles, end)


def _copy_glyphs(font: TTFont, ufo: Font, names: Iterable[str]) -> dict[str, str]:
    """Maps each of `names` to its name in `ufo`. An empty glyph that has its code point is filled in."""
    glyph_set = font.getGlyphSet()
    code_points: dict[str, list[int]] = {}
    for code_point, name in font.getBestCmap().items():
        code_points.setdefault(name, []).append(code_point)
    placeholders = {code_point: glyph for glyph in ufo for code_point in glyph.unicodes}
    ufo_names = {}
    for name in names:
        unicodes = code_points.get(name, [])
        glyph = placeholders.get(unicodes[0]) if unicodes else None
        if glyph is not None and (glyph.contours or glyph.components or len(glyph.unicodes) > 1):
            glyph.unicodes.remove(unicodes[0])  # a copy of .notdef, or a glyph that is not exported
            glyph = None
        if glyph is None:
            ufo_name = name
            while ufo_name in ufo:
                ufo_name += ".new"
            glyph = ufo.newGlyph(ufo_name)
        glyph.unicodes, glyph.width, ufo_names[name] = unicodes, glyph_set[name].width, str(glyph.name)
        pen = SegmentToPointPen(RoundingPointPen(glyph.getPointPen(), otRound))
        if "glyf" in font:  # a UFO has the opposite winding direction
            pen = _CubicPen(ReverseContourPen(pen))
        glyph_set[name].draw(pen)
    return ufo_names


def _append_vert_feature(ufo: Font, names: dict[str, str]) -> None:
    substitutions = {
        ufo_name: names[name + VERTICAL_SUFFIX]
        for name, ufo_name in names.items()
        if name + VERTICAL_SUFFIX in names
    }
    if substitutions:
        ufo.features.text = f"{ufo.features.text or LANGUAGE_SYSTEMS}\n{format_vert_feature(substitutions)}"


def _copy_layout_tables(font: TTFont, ufo: Font) -> None:
    """Compiled layout tables have no lossless feature syntax, so they are stored as TTX."""
    for tag in LAYOUT_TABLES:
        if tag in font:
            font.saveXML(xml := BytesIO(), tables=[tag])
            ufo.data[f"{TTX_DIRECTORY}/{tag}.ttx"] = xml.getvalue()


def _copy_info(font: TTFont, ufo: Font) -> None:
    info, names = ufo.info, font["name"]
    info.familyName, info.styleName = names.getBestFamilyName(), names.getBestSubFamilyName()
    info.styleMapStyleName = STYLE_MAP_STYLES[font["head"].macStyle & 3]
    info.versionMajor, info.versionMinor = divmod(round(font["head"].fontRevision * 1000), 1000)
    for attribute, name_id in NAME_ATTRIBUTES.items():
        setattr(info, attribute, names.getDebugName(name_id))
    # Explicit records, such as translations of the old family name, would override the attributes.
    records = info.openTypeNameRecords or []
    info.openTypeNameRecords = [r for r in records if r.nameID not in (*range(7), 16, 17, 18, 21)] or None
    for attribute, (tag, field) in TABLE_ATTRIBUTES.items():
        if getattr(info, attribute) is None or attribute in UPDATED_ATTRIBUTES:
            setattr(info, attribute, getattr(font.get(tag), field, None))
    if os2 := font.get("OS/2"):
        info.openTypeOS2Type = [bit for bit in range(16) if os2.fsType >> bit & 1]
        info.openTypeOS2Selection = [bit for bit in (7, 8, 9) if os2.fsSelection >> bit & 1]
        info.openTypeOS2CodePageRanges = sorted(os2.getCodePageRanges())
        info.openTypeOS2UnicodeRanges = sorted(os2.getUnicodeRanges())
