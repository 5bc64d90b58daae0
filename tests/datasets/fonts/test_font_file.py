from pathlib import Path

import pytest
from fontTools import subset
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from fontTools.ttLib.tables.ttProgram import Program
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFont

from fontbench.errors import UserError
from fontbench_datasets.fonts import font_file
from fontbench_datasets.fonts.font_file import FontFile, FontSource
from support.rendering import assert_same_glyphs, render_face
from support.synthetic import CHARACTERS, build_font


@pytest.mark.parametrize("suffix", [".otf", ".woff", ".woff2"])
def test_every_format_gives_the_same_glyphs(suffix):
    assert_same_glyphs(render_face(build_font(Path("a.ttf"))), render_face(build_font(Path("a" + suffix))))


def test_subsetting_changes_no_outline():
    font = TTFont(build_font(Path("a.ttf")))
    subsetter = subset.Subsetter()
    subsetter.populate(text=CHARACTERS[20:])
    subsetter.subset(font)
    font.save("b.ttf")
    assert_same_glyphs(render_face(Path("a.ttf"), characters=CHARACTERS[20:]), render_face(Path("b.ttf")))


@given(st.sampled_from([".ttf", ".otf", ".woff2"]), st.floats(0, 1), st.binary(max_size=6))
def test_a_corrupted_font_is_rendered_or_refused_by_name(tmp_path_factory, suffix, fraction, noise):
    path = build_font(tmp_path_factory.getbasetemp() / f"fuzzed{suffix}", characters="永和")
    data = path.read_bytes()
    offset = int(fraction * len(data))
    path.write_bytes(data[:offset] + noise + data[offset + len(noise) :] if noise else data[:offset])
    try:
        assert render_face(path, characters="永和").keys() <= set("永和")
    except UserError as error:
        assert path.name in str(error)


def test_both_woff2_decoders_give_the_same_outlines(monkeypatch):
    pytest.importorskip("ots")
    path = build_font(Path("a.woff2"))
    file = FontFile(FontSource(path))
    assert file._decompressed_tables is not file.tables
    decoded_by_ots = render_face(path)
    monkeypatch.setattr(font_file, "find_spec", lambda name: None)
    assert_same_glyphs(decoded_by_ots, render_face(path))


def test_a_faulty_hinting_program_does_not_stop_rendering():
    font = TTFont(build_font(Path("a.ttf")))
    font["fpgm"] = newTable("fpgm")
    font["fpgm"].program = Program()
    font["fpgm"].program.fromBytecode(b"\x28")  # no such instruction
    font.save("b.ttf")
    with pytest.raises(OSError, match="opcode"):
        ImageFont.truetype("b.ttf", 100).getbbox("的")
    assert_same_glyphs(render_face(Path("a.ttf")), render_face(Path("b.ttf")))


def test_a_cmap_of_one_range_is_subset_to_scattered_characters():
    characters = "".join(map(chr, range(0x4E00, 0x4E00 + 9000)))
    path = build_font(Path("range.ttf"), characters="", glyphs={character: [] for character in characters})
    Path("subset.ttf").write_bytes(FontFile(FontSource(path)).build_subset(characters[::2]))
    assert set(FontFile(FontSource(Path("subset.ttf"))).glyph_ids) == set(characters[::2])


def test_a_format_12_cmap_under_the_bmp_encoding_id_is_subset():
    font = TTFont(path := build_font(Path("a.ttf"), characters="永和"))
    subtable = CmapSubtable.newSubtable(12)
    subtable.platformID, subtable.platEncID, subtable.language = 0, 3, 0
    subtable.cmap = font.getBestCmap()
    font["cmap"].tables[0] = subtable
    font.save(path)
    Path("subset.ttf").write_bytes(FontFile(FontSource(path)).build_subset("和九"))
    assert set(FontFile(FontSource(Path("subset.ttf"))).glyph_ids) == {"和"}
