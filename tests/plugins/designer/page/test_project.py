from io import BytesIO
from pathlib import Path

import pytest
from fontTools.ttLib import TTFont

from fontbench.errors import UserError
from fontbench_designer.config import GenerateConfig
from fontbench_designer.page.project import FontProject


def read_outline(data, character):
    font = TTFont(BytesIO(data))
    return list(font["glyf"][font.getBestCmap()[ord(character)]].coordinates)


@pytest.fixture
def uploads(references_directory):
    return [(file.name, file.read_bytes()) for file in sorted(references_directory.iterdir())]


def test_bad_files_are_named_and_the_others_are_read(uploads):
    project = FontProject(lambda *_: None)
    project.add_files([("notes.txt", b"text"), ("../cut.png", uploads[0][1][:60]), *uploads])
    assert set(project.images) == set("江林永")
    assert [cause.split()[0] for cause in project.skipped] == ["notes.txt", "cut.png"]
    for characters, message in {"水": "no glyph of 水", "江林永": "at least one"}.items():
        with pytest.raises(UserError, match=message):
            project.drop_glyphs(characters)
    assert len(project.images) == 3


@pytest.mark.slow
@pytest.mark.usefixtures("skip_fine_tuning")
def test_the_font_equals_the_commands_and_edits_need_no_tuning(uploads, generate, monkeypatch):
    drafts = []
    project = FontProject(lambda *_: drafts.append(project.draft))
    project.add_files(uploads)
    project.generate_font(GenerateConfig(licence="OFL"), "水木")
    assert any(drafts)
    assert project.draft is None
    generate("out=A.ttf", "licence=OFL", "text=水木")
    before = project.font.data
    for character in "水永A":
        assert read_outline(before, character) == read_outline(Path("A.ttf").read_bytes(), character)

    monkeypatch.delattr("fontbench_designer.page.project.tune_generator")
    project.replace_glyph("水", ("photo.png", dict(uploads)["永.png"]))
    project.drop_glyphs("江")
    project.rename_font("Second")
    for character in "水江":
        assert read_outline(project.font.data, character) != read_outline(before, character)
    assert TTFont(BytesIO(project.font.data))["name"].getBestFamilyName() == "Second"
