import shutil
from pathlib import Path

import pytest
import yaml

from fontbench.config.schema import RECIPES
from fontbench.errors import UserError
from fontbench.runs.loading import load_run
from support.synthetic import build_store, render_glyph


def test_a_copied_run_is_evaluated_without_writing_outside_it(cli, run_directory, store):
    copy = shutil.copytree(run_directory, "elsewhere/run")
    moved = shutil.copytree(store.directory, "moved store")
    Path("user_file").write_text("content")
    for name in ("run.log", "sheet.png"):
        Path(copy, name).unlink(missing_ok=True)
    for name in ("run.log", "sheet.png"):
        Path(copy, name).symlink_to(Path("user_file").absolute())
    cli("evaluate", f"run={copy}", f"data.path={moved}")
    assert [path.name for path in Path("elsewhere").iterdir()] == ["run"]
    assert Path("user_file").read_text() == "content"


def test_a_changed_face_is_named(cli, run_directory):
    other = build_store(
        Path("other"), glyph=lambda c, design, size: render_glyph(c, design + (design == 6), size)
    )
    assert "changed since this run, in faces test6" in cli.run_expecting_error(
        "evaluate", f"run={run_directory}", f"data.path={other.directory}"
    )


def test_an_edited_config_is_refused(cli, run_directory):
    path = run_directory / "config.yaml"
    stored = yaml.safe_load(path.read_text())
    for edit in (
        {"model.label": "x"},
        {"seed": 1},
        {"changes": []},
        {"preset": "quick"},
        {"model_revision": 0},
    ):
        path.write_text(yaml.safe_dump(stored | edit))
        assert "undo the edit" in cli.run_expecting_error("evaluate", f"run={run_directory}")
    path.write_text(yaml.safe_dump(stored | {"format": 99}))
    assert "newer fontbench" in cli.run_expecting_error("evaluate", f"run={run_directory}")
    path.write_text(yaml.safe_dump(stored | {"metrics": "rmse"}))
    assert load_run(run_directory, {}).settings.metrics == "rmse"


def test_an_unfinished_run_is_told_to_resume_only_under_its_own_code(cli, run_directory, monkeypatch):
    (run_directory / "weights.safetensors").unlink()
    assert "`fontbench run` to resume" in cli.run_expecting_error("evaluate", f"run={run_directory}")
    monkeypatch.setattr(RECIPES["short"], "revision", 99)
    assert "a new run from the start" in cli.run_expecting_error("evaluate", f"run={run_directory}")


def test_a_run_from_a_later_revision_is_refused(run_directory, monkeypatch):
    monkeypatch.setattr(RECIPES["short"], "revision", 0)
    with pytest.raises(UserError, match="later revision"):
        load_run(run_directory, {})
