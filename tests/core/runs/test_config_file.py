from pathlib import Path

import pytest
import yaml

from fontbench.config.compose import compose_config
from fontbench.config.schema import Settings
from fontbench.runs.config_file import read_config, write_config


@pytest.fixture
def settings():
    Path("fonts").mkdir()
    for name in ("chars.txt", "unseen.json", "content.ttf", "fonts/kai.ttf", "kai.ttf"):
        Path(name).touch()
    options = {"chars": "chars.txt", "unseen": "unseen.json", "content": "content.ttf", "path": "fonts"}
    data_options = {f"data.{name}": value for name, value in options.items()}
    return compose_config(Settings, {"model": "fsfont", "data": "fonts"} | data_options)


def test_file_options_are_stored_as_absolute_paths(settings):
    write_config(Path("runs/run"), settings)
    stored = read_config(Path("runs/run"))
    assert [stored[f"data.{name}"] for name in ("chars", "unseen", "content")] == [
        str(Path.cwd() / name) for name in ("chars.txt", "unseen.json", "content.ttf")
    ]


@pytest.mark.usefixtures("settings")
def test_options_that_name_no_file_are_unchanged():
    options = {"data.chars": "gb2312", "data.unseen": "10", "data.content": "kai.ttf", "data.path": "fonts"}
    data = compose_config(Settings, {"data": "fonts"} | options).data
    assert (data.chars, data.unseen, data.content) == ("gb2312", "10", "kai.ttf")


def test_a_relative_file_name_of_format_1_is_found_beside_the_results_directory(
    settings, tmp_path, monkeypatch
):
    write_config(run_directory := tmp_path / "runs/run", settings)
    path = run_directory / "config.yaml"
    path.write_text(
        yaml.safe_dump(yaml.safe_load(path.read_text()) | {"format": 1, "data.chars": "chars.txt"})
    )
    monkeypatch.chdir("fonts")
    assert read_config(run_directory)["data.chars"] == str(tmp_path / "chars.txt")
