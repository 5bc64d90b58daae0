import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.runs.data import open_benchmark
from fontbench_datasets import faces
from fontbench_datasets.characters.lists import parse_characters
from support.synthetic import CHARACTERS, build_font, build_fonts, render_glyph

PREPARE = "data", "prepare", "data=fonts", "data.path=fonts"


@pytest.fixture(autouse=True)
def single_process(monkeypatch):
    monkeypatch.setattr(faces, "cpu_count", lambda: 1)


@pytest.fixture
def fonts():
    return build_fonts(Path("fonts"), 7)


def prepare_benchmark(*options, path="fonts"):
    return open_benchmark(
        compose_config(Settings, parse_overrides(["data=fonts", f"data.path={path}", *options]))
    )


def get_roles(benchmark):
    return {face.name: face.role for face in benchmark.store.catalogue.faces}


def write_images(directory, design, characters=CHARACTERS):
    directory.mkdir(parents=True)
    for character in characters:
        Image.fromarray(render_glyph(character, design, 48)).save(directory / f"{character}.png")


def test_a_directory_of_fonts_trains_and_scores(cli, fonts):
    table = cli(
        "run", "model=fsfont", "preset=smoke", "data=fonts", "data.path=fonts", "data.size=32", "metrics=l1"
    ).out
    assert "fonts, test faces, 32 px" in table
    assert "fsfont (short)" in table


def test_the_id_survives_moving_repacking_and_another_order(fonts):
    for design in reversed(range(7)):
        build_font(
            Path(f"字体 (2)/font{design}{('.woff2', '.otf')[design % 2]}"), design, CHARACTERS[::-1] + "龘"
        )
    assert (
        prepare_benchmark().protocol.id
        == prepare_benchmark(f"data.chars={CHARACTERS[::-1]}", path="字体 (2)").protocol.id
    )


def test_only_a_changed_font_is_rendered_again(fonts):
    before = prepare_benchmark()
    modification_times = {name: face.path.stat().st_mtime_ns for name, face in before.store.faces.items()}
    build_font(fonts / "font3.ttf", 30)
    after = prepare_benchmark()
    assert [
        name
        for name, face in after.store.faces.items()
        if face.path.stat().st_mtime_ns != modification_times[name]
    ] == ["font3"]
    assert before.protocol.describe_differences(after.protocol) == "faces font3"


def test_copies_near_copies_and_weights_stay_in_one_split(fonts):
    shutil.copy(fonts / "font1.ttf", fonts / "copy.ttf")
    build_font(fonts / "bolder.otf", 1, weight=80, family="Unrelated Name")
    build_font(fonts / "sibling.ttf", 40, family="Design 1", style="Italic")
    roles = get_roles(prepare_benchmark("data.test=font1"))
    assert {name for name, role in roles.items() if role == "test"} == {"font1", "copy", "bolder", "sibling"}
    assert "test" not in {
        get_roles(prepare_benchmark("data.content=copy"))[name] for name in ("font1", "bolder", "sibling")
    }


def test_empty_validation_is_reported_each_time(cli, fonts):
    for _ in range(2):
        assert "no validation faces, and the 7 faces make 7 distinct designs" in cli(*PREPARE).err
    assert "no validation faces" not in cli(*PREPARE, "data.validation=font3").err


def test_a_duplicate_in_another_split_is_left_out(cli):
    build_fonts(Path("fonts/train"), 3)
    build_font(Path("fonts/test/renamed.ttf"), 2, family="Other")
    assert "font2 is left out of the train faces: it is the same design as renamed" in cli(*PREPARE).err
    assert get_roles(prepare_benchmark()) == {"font0": "content", "font1": "train", "renamed": "test"}


def test_characters_size_split_and_content_can_be_chosen(fonts):
    build_font(Path("outside/kai.ttf"), 50)
    options = "data.test=font0,font1.ttf", "data.validation=[font2]", "data.content=outside/kai.ttf"
    benchmark = prepare_benchmark(
        f"data.chars={CHARACTERS[:30]}", f"data.unseen={CHARACTERS[:4]}", "data.size=40", *options
    )
    assert (benchmark.protocol.unseen, benchmark.protocol.seen) == (CHARACTERS[:4], CHARACTERS[4:30])
    assert benchmark.content.read("的").shape == (1, 40, 40)
    assert [get_roles(benchmark)[name] for name in ("kai", "font0", "font1", "font2", "font3")] == [
        "content",
        "test",
        "test",
        "validation",
        "train",
    ]
    assert len(prepare_benchmark("data.unseen=20").protocol.unseen) == 20


@pytest.mark.parametrize(("characters", "decomposed"), [("U+AC00-U+AC3F", True), ("latin", False)])
def test_other_scripts_run(cli, characters, decomposed):
    build_fonts(Path("fonts"), 4, parse_characters(characters))
    options = "data=fonts", "data.path=fonts", f"data.chars={characters}", "data.size=32"
    assert "fsfont (short)" in cli("run", "model=fsfont", "preset=smoke", "metrics=l1", *options).out
    assert bool(prepare_benchmark(*options).trees.conspicuous) == decomposed


def test_the_official_layout_gives_the_split_and_the_mapping():
    def to_code_points(text):
        return [f"{ord(character):04X}" for character in text]

    for design, name in enumerate(["content", "train/a", "train/b", "val/c"]):
        write_images(Path("fonts", name), design)
    Path("fonts/meta").mkdir()
    Path("fonts/meta/train_unis.json").write_text(json.dumps(to_code_points(CHARACTERS[:40])))
    Path("fonts/meta/val_unis.json").write_text(json.dumps(to_code_points(CHARACTERS[40:50])))
    mapping = {
        point: to_code_points(CHARACTERS[2:4] + CHARACTERS[2]) for point in to_code_points(CHARACTERS[:50])
    }
    Path("fonts/meta/cr_mapping.json").write_text(json.dumps(mapping))
    Path("fonts/ids.txt").write_text("U+7684\t的\t⿰甲乙\n", encoding="utf-8")
    benchmark = prepare_benchmark("data.size=48")
    assert get_roles(benchmark) == {"content": "content", "a": "train", "b": "train", "c": "test"}
    assert (benchmark.protocol.unseen, benchmark.protocol.reference_set) == (
        CHARACTERS[40:50],
        CHARACTERS[2:4],
    )
    assert benchmark.trees.table["的"].parts == ("甲", "乙")
    assert np.array_equal(benchmark.store.faces["c"].read("的")[0], render_glyph("的", 3, 48))


def test_a_copied_store_keeps_its_id_and_a_truncated_one_is_refused(cli, fonts):
    original = prepare_benchmark()
    shutil.copytree(original.store.directory, "copy")
    shutil.rmtree(fonts)
    summary = cli("data", "prepare", "data=store", "data.path=copy").out
    assert original.protocol.id in summary
    assert "content (1)" in summary
    os.truncate(truncated := next(Path("copy").glob("*.glyphs")), 100)
    assert f"{truncated.name} is missing or truncated" in cli.run_expecting_error(
        "data", "prepare", "data=store", "data.path=copy"
    )


def test_bad_fonts_and_directories_are_named(cli):
    assert "is not a directory" in cli.run_expecting_error(*PREPARE)
    Path("fonts").mkdir()
    assert "holds no font" in cli.run_expecting_error(*PREPARE)
    build_fonts(Path("fonts"), 2)
    assert "add fonts" in cli.run_expecting_error(*PREPARE)
    bad = build_font(Path("fonts/bad.ttf"), 9, "abc")
    assert "has a glyph in " + str(bad.absolute()) in cli.run_expecting_error(*PREPARE)
    os.truncate(build_font(bad, 9), 2000)
    assert "bad.ttf is not a readable font" in cli.run_expecting_error(*PREPARE)
    build_font(bad, 9)
    assert "unknown face 'font7'" in cli.run_expecting_error(*PREPARE, "data.test=font7")


def test_a_full_disk_is_named_and_leaves_no_store_that_opens(cli, fonts, monkeypatch, tmp_path):
    monkeypatch.setenv("FONTBENCH_CACHE", str(tmp_path / "cache"))
    writes, real_fsync = iter(range(99)), os.fsync

    def fail_fifth_fsync(descriptor):
        if next(writes) == 4:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real_fsync(descriptor)

    monkeypatch.setattr(os, "fsync", fail_fifth_fsync)
    assert ".glyphs: No space left on device; free some space" in cli.run_expecting_error(*PREPARE)
    assert not list(tmp_path.rglob("store.json")) + list(tmp_path.rglob("*.partial"))
    assert "of 7 faces" in cli(*PREPARE).out
