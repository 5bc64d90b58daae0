"""Gives a completed font its own name and version, and adds the notices of its sources."""

from fontTools.ttLib import TTFont, newTable

from fontbench_datasets.fonts.credits import COPYRIGHT_NAME_ID, LICENCE_NAME_ID
from fontbench_designer.font.name_table import MAX_TEXT_LENGTH, NameTableInfo

FAMILY, STYLE, UNIQUE_ID, FULL_NAME, VERSION, POSTSCRIPT_NAME = range(1, 7)
TYPOGRAPHIC_FAMILY, TYPOGRAPHIC_STYLE = 16, 17
OTHER_FAMILY_NAME_IDS = 18, 20, 21, 22, 25  # compatible full name, CID findfont name, WWS names, prefix
WINDOWS_ENGLISH = 3, 1, 0x409
LINKED_STYLES = "Regular", "Bold", "Italic", "Bold Italic"
VERSION_INCREMENT = 0.1


def rename_font(font: TTFont, name_info: NameTableInfo) -> None:
    if "name" not in font:
        font["name"] = newTable("name")
    table, family = font["name"], name_info.family
    style = table.getBestSubFamilyName() or "Regular"
    font["head"].fontRevision = revision = round(font["head"].fontRevision + VERSION_INCREMENT, 3)
    postscript_name = name_info.get_postscript_name(style)
    full_name = family if style == "Regular" else f"{family} {style}"
    # A style other than the four linked ones is part of the legacy family name.
    extra_style = " ".join(word for word in style.split() if word not in LINKED_STYLES)
    has_typographic_names = bool(extra_style and table.getDebugName(TYPOGRAPHIC_STYLE))
    strings = {
        FAMILY: f"{family} {extra_style}" if has_typographic_names else family,
        STYLE: table.getDebugName(STYLE) or style,
        UNIQUE_ID: f"{revision:.3f};{postscript_name}",
        FULL_NAME: full_name,
        VERSION: f"Version {revision:.3f}",
        POSTSCRIPT_NAME: postscript_name,
    }
    if has_typographic_names:
        strings |= {TYPOGRAPHIC_FAMILY: family, TYPOGRAPHIC_STYLE: style}
    for name_id in (*strings, TYPOGRAPHIC_FAMILY, TYPOGRAPHIC_STYLE, *OTHER_FAMILY_NAME_IDS):
        table.removeNames(nameID=name_id)  # in every language
    for name_id, addition in ((COPYRIGHT_NAME_ID, name_info.copyright), (LICENCE_NAME_ID, name_info.licence)):
        existing = table.getDebugName(name_id) or ""
        strings[name_id] = f"{existing[:MAX_TEXT_LENGTH].strip()} {addition}".strip()
        table.removeNames(nameID=name_id, platformID=1)
    for name_id, text in strings.items():
        table.setName(text, name_id, *WINDOWS_ENGLISH)
    if "CFF " in font:
        cff = font["CFF "].cff
        top_dict, cff.fontNames[0] = cff.topDictIndex[0], postscript_name
        top_dict.version = f"{revision:.3f}"
        is_ascii = full_name.isascii()  # a CFF string cannot hold other names
        top_dict.FamilyName, top_dict.FullName = (family, full_name) if is_ascii else (postscript_name,) * 2
