from pathlib import Path

import pytest
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.ttLib import TTFont
from ufo2ft import compileTTF
from ufoLib2 import Font

from support.font_checks import (
    OFL_TERMS,
    assert_passes_ots,
    build_licensed_font,
    read_glyph_record,
    shape_text,
)
from support.photos import rasterize_font_glyph
from support.synthetic import CHARACTERS, build_font

pytestmark = pytest.mark.usefixtures("skip_fine_tuning")
EXISTING = CHARACTERS[:3] + "，AB"
FEATURES = "feature kern { pos u00041 u00041 -40; } kern; feature liga { sub u00042 u00042 by u00041; } liga;"


def build_font_with_features(suffix):
    with TTFont(build_font(Path(f"partial{suffix}"), characters=EXISTING, glyphs={"国": []})) as font:
        addOpenTypeFeaturesFromString(font, FEATURES)
        font.save(path := Path(f"features{suffix}"))
    return path


def assert_has_old_and_new_features(path):
    assert sum(advance for _, advance in shape_text(path, "AA")) == 1960
    assert len(shape_text(path, "BB")) == 1
    ((box, advance),) = shape_text(path, "。", "ttb")
    assert (box[0] > 0, box[1] > -500, advance) == (True, True, 1000)


def compile_cubic_ufo(path):
    ufo = Font.open(path)
    point_types = {point.type for glyph in ufo for contour in glyph.contours for point in contour}
    assert point_types == {"curve", "line", None}
    compileTTF(ufo).save(compiled_path := f"{path}.ttf")
    return compiled_path


@pytest.mark.parametrize("suffix", [".ttf", ".otf"])
def test_completing_a_font_preserves_its_glyphs_and_tables(cli, suffix):
    path, content = build_font_with_features(suffix), build_font(Path("c.ttf"), 1, "𠮷", family="ContentFace")
    other_suffix = ".otf" if suffix == ".ttf" else ".ttf"
    assert "change out=" in cli.run_expecting_error("generate", f"references={path}", f"out=x{other_suffix}")
    options = f"out=completed{suffix}", f"text=国𠮷{EXISTING}", f"content={content}"
    assert "ContentFace" in cli("generate", f"references={path}", *options).out
    before, after = TTFont(path), TTFont(f"completed{suffix}")
    assert before.reader["GPOS"] == after.reader["GPOS"]
    assert (before["hhea"].ascent, before["hhea"].descent) == (after["hhea"].ascent, after["hhea"].descent)
    assert all(read_glyph_record(before, c) == read_glyph_record(after, c) for c in EXISTING)
    assert all(read_glyph_record(after, c)[1][0] == 1000 and read_glyph_record(after, c)[2] for c in "国𠮷。")
    assert rasterize_font_glyph(f"completed{suffix}", "国", 64).min() == 0
    assert before["OS/2"].usWinDescent < -after["head"].yMin <= after["OS/2"].usWinDescent + 5
    assert after["OS/2"].usWinAscent >= after["head"].yMax
    assert_has_old_and_new_features(f"completed{suffix}")
    assert_passes_ots(f"completed{suffix}")


def test_a_completed_font_has_its_own_name_and_version_and_a_dated_notice(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    path = build_licensed_font("base.otf", OFL_TERMS, "Copyright Maker", family="Old Song", style="Bold")
    cli("generate", f"references={path}", "out=OldSong.otf", "text=A")
    font = TTFont("OldSong.otf")
    names = {record.nameID: str(record) for record in font["name"].names}
    assert (names[1], names[4], names[5]) == (
        "Old Song Completed",
        "Old Song Completed Bold",
        "Version 1.100",
    )
    assert names[6] == font["CFF "].cff.fontNames[0] == "OldSongCompleted-Bold"
    assert names[0].startswith("Copyright Maker Modified from Old Song by adding glyphs")
    assert "2027-01-15" in names[0]
    assert names[13].startswith(OFL_TERMS)


def test_a_reserved_font_name_is_refused(cli):
    path = build_licensed_font("base.ttf", OFL_TERMS, 'Copyright Maker, with Reserved Font Name "Old Song".')
    options = "generate", f"references={path}", "out=OldSongPlus.ttf", "text=A"
    assert "reserves the name 'Old Song'" in cli.run_expecting_error(*options)
    cli(*options, "name=Bold Songs")


@pytest.mark.parametrize(
    ("terms", "closest", "expected_face"),
    [(OFL_TERMS, "Arphic-1999", "noto-sans"), ("ARPHIC PUBLIC LICENSE", "OFL-1.1", "arphic-kaiti")],
)
def test_sources_follow_the_licence_of_the_font(cli, monkeypatch, terms, closest, expected_face):
    monkeypatch.setattr("fontbench_designer.bundled_generator._find_closest_licence", lambda *_: closest)
    options = "generate", f"references={build_licensed_font('base.ttf', terms)}", "out=a.ttf", "text=国"
    assert "forbid combining" in cli.run_expecting_error(*options, f"licence={closest}")
    attribution = cli(*options).out.splitlines()[-1]
    assert expected_face in attribution
    assert closest not in attribution


def test_another_copyleft_licence_needs_content_under_it(cli):
    terms = "GNU General Public License, version 2"
    options = "generate", f"references={build_licensed_font('base.ttf', terms)}", "out=a.ttf", "text=国"
    assert "same licence with content=" in cli.run_expecting_error(*options)
    assert "modified from:" not in cli(*options[:2], "out=letters.ttf", "text=A").out
    open_content = build_licensed_font("ofl.ttf", OFL_TERMS, characters="国", family="Open")
    assert "Open (OFL-1.1) forbid" in cli.run_expecting_error(*options, f"content={open_content}")
    content = build_licensed_font("gpl.ttf", terms, characters="国", family="Free")
    assert "modified from: Free (GPL)." in cli(*options, f"content={content}").out


@pytest.mark.parametrize(("fs_type", "is_embedded"), [(0, True), (8, True), (4, False), (0x208, False)])
def test_the_font_and_its_proof_page_keep_the_embedding_restrictions(cli, fs_type, is_embedded):
    cli("generate", f"references={build_licensed_font('base.ttf', fs_type=fs_type)}", "out=a b.ttf", "text=A")
    assert TTFont("a b.ttf")["OS/2"].fsType == fs_type
    page = Path("a b.ttf.html").read_text(encoding="utf-8")
    assert ("data:font" in page, "url(a%20b.ttf)" in page) == (is_embedded, not is_embedded)


def test_a_restricted_font_is_refused_as_references_and_as_content(cli, references_directory):
    path = build_licensed_font("restricted.ttf", fs_type=2)
    for options in ([f"references={path}"], [f"references={references_directory}", f"content={path}"]):
        assert "restricted licence" in cli.run_expecting_error("generate", "out=a.ttf", *options)


def test_a_font_without_a_unicode_cmap_is_refused(cli):
    with TTFont(build_font(Path("unicode.ttf"))) as font:
        font["cmap"].tables = [table := font["cmap"].getcmap(3, 1)]
        table.platEncID = 0
        font.save("symbol.ttf")
    assert "no Unicode cmap" in cli.run_expecting_error("generate", "references=symbol.ttf", "out=a.ttf")


@pytest.mark.parametrize("suffix", [".ttf", ".otf"])
@pytest.mark.slow
def test_a_completed_font_is_written_as_a_ufo_that_keeps_its_features(cli, suffix):
    path = build_font_with_features(suffix)
    cli("generate", f"references={path}", "out=a.ufo", "text=国")
    assert_has_old_and_new_features(compiled_path := compile_cubic_ufo("a.ufo"))
    for (actual, _), (expected, _) in zip(
        *(shape_text(p, EXISTING) for p in (compiled_path, path)), strict=True
    ):
        assert actual.tolist() == expected.tolist()


@pytest.mark.slow
def test_a_ufo_source_is_completed_with_its_data_and_placeholders(cli):
    source = Font()
    source.info.familyName, source.info.unitsPerEm, source.features.text = "Draft", 1000, FEATURES
    binary = TTFont(build_font(Path("outlines.otf"), characters=EXISTING))
    for code_point, name in binary.getBestCmap().items():
        glyph = source.newGlyph(name)
        glyph.unicode, glyph.width = code_point, 1000
        binary.getGlyphSet()[name].draw(glyph.getPen())
    source["u00041"].appendAnchor({"name": "top", "x": 500, "y": 800})
    source.newGlyph("guo").unicode = ord("国")
    source.save("draft.ufo")
    cli("generate", "references=draft.ufo", "out=Final.ufo", "text=国")
    completed = Font.open("Final.ufo")
    assert (completed.info.familyName, completed.info.openTypeOS2Type) == ("Final", [])
    assert completed["guo"].contours
    assert completed["u00041"].anchors == source["u00041"].anchors
    assert completed["u00041"].contours == source["u00041"].contours
    assert_has_old_and_new_features(compile_cubic_ufo("Final.ufo"))
