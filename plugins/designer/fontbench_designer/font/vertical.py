"""Vertical text: the `vert` forms of punctuation, and the tables `vhea` and `vmtx`."""

import unicodedata
from collections.abc import Mapping

import numpy as np
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.fontBuilder import FontBuilder
from fontTools.otlLib.builder import buildLookup, buildSingleSubstSubtable
from fontTools.ttLib import TTFont
from fontTools.varLib.featureVars import buildFeatureRecord, sortFeatureList

from fontbench_designer.font.metrics import FontGlyph, FontMetrics, is_full_width

VERTICAL_SUFFIX = ".vert"  # of a glyph name
ROTATED = "（）《》〈〉「」『』【】〔〕［］｛｝—…～〜ー＿－＝｜"
CORNER_QUOTES = {"“": "『", "”": "』", "‘": "「", "’": "」"}  # vertical text sets quotation marks as these
STOPS, RIGHT_ALIGNED = "，。、．", "：；？！"
SMALL_KANA_OFFSET = 0.11  # in ems, up and to the right
LANGUAGE_SYSTEMS = "".join(
    f"languagesystem {tag} dflt;\n" for tag in ("DFLT", "hang", "hani", "kana", "latn")
)


def is_small_kana(character: str) -> bool:
    return "ANA LETTER SMALL" in unicodedata.name(character, "") and is_full_width(character)


def build_vertical_forms(glyphs: Mapping[str, FontGlyph], metrics: FontMetrics) -> dict[str, FontGlyph]:
    """Stops are reflected about the centre, so a centred one, as in Traditional Chinese, does not move."""
    centre = np.array([metrics.advance / 2, metrics.canvas_centre[1] * metrics.units_per_em])
    clockwise, forms = np.array([[0, -1], [1, 0]]), {}
    for character, glyph in glyphs.items():
        if (source := CORNER_QUOTES.get(character, character)) in ROTATED and source in glyphs:
            forms[character] = glyphs[source].transform(centre - centre @ clockwise, clockwise)
        elif character in STOPS + RIGHT_ALIGNED:
            forms[character] = glyph.transform(2 * (centre - glyph.bounds.mean(0)) * (1, character in STOPS))
        elif is_small_kana(character):
            forms[character] = glyph.transform(SMALL_KANA_OFFSET * metrics.units_per_em)
    return forms


def format_vert_feature(substitutions: Mapping[str, str]) -> str:
    rules = "".join(f"    sub {name} by {vertical_name};\n" for name, vertical_name in substitutions.items())
    return f"feature vert {{\n{rules}}} vert;\n"


def add_vert_feature(font: TTFont, substitutions: dict[str, str]) -> None:
    """Keeps the existing lookups of `font`, which feaLib would replace."""
    if not substitutions:
        return
    table = font["GSUB"].table if "GSUB" in font else None
    if not (table and table.LookupList and table.LookupList.Lookup):
        addOpenTypeFeaturesFromString(font, LANGUAGE_SYSTEMS + format_vert_feature(substitutions), ["GSUB"])
        return
    lookup_index, features = len(table.LookupList.Lookup), table.FeatureList.FeatureRecord
    table.LookupList.Lookup.append(buildLookup([buildSingleSubstSubtable(substitutions)]))
    for record in features:
        if record.FeatureTag in ("vert", "vrt2"):
            record.Feature.LookupListIndex.append(lookup_index)
    features.append(buildFeatureRecord("vert", [lookup_index]))
    for script in (record.Script for record in table.ScriptList.ScriptRecord):
        for system in (script.DefaultLangSys, *(record.LangSys for record in script.LangSysRecord)):
            if system and all(features[index].FeatureTag != "vert" for index in system.FeatureIndex):
                system.FeatureIndex.append(len(features) - 1)
    sortFeatureList(table)


def get_vertical_origin(metrics: FontMetrics) -> int:
    return round((metrics.canvas_centre[1] + 0.5) * metrics.units_per_em)


def add_vertical_metrics(font: TTFont, y_maxima: Mapping[str, int], metrics: FontMetrics) -> None:
    """Each glyph that has no entry advances by one em, from the same origin as those that have one."""
    existing = font["vmtx"].metrics if "vmtx" in font else {}
    origins = [top_bearing + y_maxima[name] for name, (_, top_bearing) in existing.items()]
    origin = round(np.median(origins or [get_vertical_origin(metrics)]))
    builder, half_width = FontBuilder(font=font), metrics.advance // 2
    if "VORG" in font:
        origin = font["VORG"].defaultVertOriginY
    elif "CFF " in font and not existing:  # HarfBuzz ignores the top side bearings of CFF outlines
        builder.setupVerticalOrigins({}, origin)
    entries = {name: (metrics.units_per_em, origin - y_max) for name, y_max in y_maxima.items()}
    builder.setupVerticalMetrics(entries | existing)
    if "vhea" not in font:
        builder.setupVerticalHeader(ascent=half_width, descent=-half_width, caretSlopeRise=0, caretSlopeRun=1)
