"""Adds glyphs to an existing font. Existing glyph ids do not change, so its layout tables stay valid."""

from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import uharfbuzz as harfbuzz
from fontTools.pens.pointPen import PointToSegmentPen
from fontTools.pens.reverseContourPen import ReverseContourPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

from fontbench.errors import UserError
from fontbench_datasets.fonts.credits import Credit
from fontbench_designer.font.code_pages import compute_code_page_range
from fontbench_designer.font.metrics import FontGlyph, FontMetrics, get_glyph_name
from fontbench_designer.font.name_table import NameTableInfo
from fontbench_designer.font.renaming import rename_font
from fontbench_designer.font.truetype import build_glyf_entry, serialize_font
from fontbench_designer.font.vertical import (
    VERTICAL_SUFFIX,
    add_vert_feature,
    add_vertical_metrics,
    build_vertical_forms,
)

MAX_GLYPH_COUNT = 65_535
STALE_TABLES = ("hdmx", "LTSH", "VDMX", "DSIG")  # caches of hinted sizes, and a signature of the old file


@dataclass(frozen=True)
class BaseFont:
    """A font to complete."""

    path: Path
    data: bytes  # the file, or the compiled font if `path` is a UFO
    credit: Credit
    fs_type: int


def check_completable(base: BaseFont, output_path: Path, added_count: int) -> None:
    font = TTFont(BytesIO(base.data), lazy=True)
    if font["maxp"].numGlyphs + added_count > MAX_GLYPH_COUNT:
        raise UserError(
            f"{base.path} would have more than {MAX_GLYPH_COUNT:,} glyphs; request fewer with chars="
        )
    if "glyf" not in font and "CFF " not in font:
        raise UserError(f"{base.path} has neither TrueType nor CFF outlines; export it as TTF")
    suffix = ".ttf" if "glyf" in font else ".otf"
    if output_path.suffix.lower() not in (suffix, ".woff2", ".ufo"):
        raise UserError(f"{base.path} can be completed only as {suffix}, .woff2 or .ufo; change out=")


def complete_font(
    base: BaseFont, glyphs: Mapping[str, FontGlyph], metrics: FontMetrics, name_info: NameTableInfo
) -> TTFont:
    font = TTFont(BytesIO(base.data))
    for tag in set(font.keys()) & set(STALE_TABLES):
        del font[tag]
    # Tables with an entry per glyph must be read before the number of glyphs changes.
    order = list(font.getGlyphOrder())
    for tag in ("hmtx", "vmtx", "post", "cmap", "glyf", "CFF "):
        font.get(tag)
    y_maxima = _measure_y_maxima(base, order)

    vertical_forms = build_vertical_forms(glyphs, metrics)
    by_name = {get_glyph_name(character): glyphs[character] for character in sorted(glyphs)}
    by_name |= {get_glyph_name(c) + VERTICAL_SUFFIX: vertical_forms[c] for c in sorted(vertical_forms)}
    names = _add_truetype_glyphs(font, by_name) if "glyf" in font else _add_cff_glyphs(font, by_name)
    font.setGlyphOrder([*order, *names.values()])
    top = bottom = 0
    for name, glyph in zip(names.values(), by_name.values(), strict=True):
        (x_min, y_min), (_, y_max) = glyph.bounds.tolist()
        font["hmtx"][name], y_maxima[name] = (glyph.advance, x_min), y_max
        top, bottom = max(top, y_max), min(bottom, y_min)
    _extend_cmap(font, {ord(character): names[get_glyph_name(character)] for character in glyphs})
    add_vertical_metrics(font, y_maxima, metrics)
    add_vert_feature(
        font, {names[name]: names[name + VERTICAL_SUFFIX] for name in map(get_glyph_name, vertical_forms)}
    )
    rename_font(font, name_info)
    if os2 := font.get("OS/2"):
        os2.fsType = name_info.fs_type
        os2.usWinAscent, os2.usWinDescent = max(os2.usWinAscent, top), max(os2.usWinDescent, -bottom)
        if os2.version == 0:
            os2.version, os2.ulCodePageRange1, os2.ulCodePageRange2 = 1, 0, 0
        os2.ulCodePageRange1 |= compute_code_page_range(map(chr, font.getBestCmap()))
        existing_ranges = os2.getUnicodeRanges()
        os2.setUnicodeRanges(existing_ranges | os2.recalcUnicodeRanges(font))
        os2.recalcAvgCharWidth(font)
    return font


def _measure_y_maxima(base: BaseFont, glyph_order: list[str]) -> dict[str, int]:
    """With HarfBuzz, which measures CFF outlines far faster than fontTools but cannot read web fonts."""
    font = harfbuzz.Font(harfbuzz.Face(serialize_font(TTFont(BytesIO(base.data), recalcBBoxes=False))))
    extents = map(font.get_glyph_extents, range(len(glyph_order)))
    return {name: box.y_bearing if box else 0 for name, box in zip(glyph_order, extents, strict=True)}


def _add_truetype_glyphs(font: TTFont, glyphs: Mapping[str, FontGlyph]) -> dict[str, str]:
    """Maps each key of `glyphs` to the unused name that it gets."""
    names = {}
    for requested_name, glyph in glyphs.items():
        name = requested_name
        while name in font["glyf"].glyphs:
            name += ".new"
        font["glyf"].glyphs[name], _ = build_glyf_entry(glyph)
        names[requested_name] = name
    return names


def _add_cff_glyphs(font: TTFont, glyphs: Mapping[str, FontGlyph]) -> dict[str, str]:
    top_dict = font["CFF "].cff.topDictIndex[0]
    char_strings, is_cid_keyed, names = top_dict.CharStrings, hasattr(top_dict, "ROS"), {}
    private = top_dict.FDArray[0].Private if is_cid_keyed else top_dict.Private
    unused_cid_names = (
        name for cid in range(1, MAX_GLYPH_COUNT) if (name := f"cid{cid:05}") not in char_strings
    )
    for requested_name, glyph in glyphs.items():
        name = next(unused_cid_names) if is_cid_keyed else requested_name
        while name in char_strings:
            name += ".new"
        pen = T2CharStringPen(glyph.advance - private.nominalWidthX, None)
        # CFF has the opposite winding direction.
        glyph.draw_points(PointToSegmentPen(ReverseContourPen(pen)))
        char_strings.charStrings[name] = len(char_strings.charStringsIndex)
        char_strings.charStringsIndex.append(pen.getCharString(private, top_dict.GlobalSubrs))
        top_dict.charset.append(name)
        if is_cid_keyed:
            top_dict.FDSelect.append(0)
            top_dict.CIDCount = max(top_dict.CIDCount, int(name[3:]) + 1)
        names[requested_name] = name
    return names


def _extend_cmap(font: TTFont, added: Mapping[int, str]) -> None:
    mapping, tables = font.getBestCmap() | added, font["cmap"].tables
    required_formats = {(3, 1): 4} | ({(3, 10): 12} if max(mapping) > 0xFFFF else {})
    for (platform, encoding), table_format in required_formats.items():
        if font["cmap"].getcmap(platform, encoding) is None:
            tables.append(table := CmapSubtable.newSubtable(table_format))
            table.platformID, table.platEncID, table.language, table.cmap = platform, encoding, 0, {}
    for table in tables:
        if table.isUnicode() and table.format in (4, 12):
            table.cmap = table.cmap | {
                code_point: name
                for code_point, name in mapping.items()
                if code_point <= 0xFFFF or table.format == 12
            }
