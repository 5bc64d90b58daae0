"""Files as users stored them must still open. Never rewrite a sample: for a new format, add a new archive.

`python tests/e2e/test_stored_formats.py tests/assets/stored/N.zip` makes one with today's code.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from PIL import Image

from fontbench.cli import main
from fontbench.config.schema import RECIPES
from fontbench.inference.factory import GeneratorFactory
from fontbench.results.comparison_figure import build_panel
from fontbench.results.result import read_result
from fontbench.runs.loading import load_run
from fontbench.training.checkpoints import load_latest_checkpoint
from fontbench_designer.input.user_glyphs import read_user_glyphs
from fontbench_leaderboard.board.collection import collect_results
from fontbench_leaderboard.board.curves import read_curves
from fontbench_leaderboard.board.gallery import open_table_ground_truth, rank_worst_glyphs
from fontbench_leaderboard.study.store import StudyStore, Vote
from support.photos import fill_template_page
from support.synthetic import build_store, render_glyph

OPTIONS = [
    "model=fsfont",
    "model.width=1",
    "preset=smoke",
    "data=store",
    "data.path=store",
    "metrics=l1",
    "scored=12",
    "trainer.precision=float32",
]


@pytest.fixture(
    params=sorted(Path(__file__).parents[1].glob("assets/stored/*.zip")), ids=lambda path: path.stem
)
def run_directory(request):
    shutil.unpack_archive(request.param, ".")
    (directory,) = Path("runs").glob("fsfont-*")
    return directory


def test_a_run_and_its_store_score_as_they_did(cli, run_directory):
    expected = read_result(run_directory).metrics["l1"].splits["UFUC"].faces
    (run_directory / "result.json").unlink()
    cli("evaluate", f"run={run_directory}")
    assert read_result(run_directory).metrics["l1"].splits["UFUC"].faces == pytest.approx(expected, abs=1e-4)


def test_a_checkpoint_loads(run_directory):
    _, settings, benchmark = load_run(run_directory, {})
    checkpoint = load_latest_checkpoint(run_directory / "checkpoints")
    GeneratorFactory.from_settings(settings, benchmark).build().load_state_dict(checkpoint["average"])
    assert checkpoint["steps_done"] == 8


def test_a_run_of_an_earlier_revision_keeps_its_label_and_is_not_resumed(cli, run_directory, monkeypatch):
    monkeypatch.setattr(RECIPES["short"], "revision", 99)
    assert "recipe revision 1," in cli("evaluate", f"run={run_directory}").out
    (run_directory / "weights.safetensors").unlink()
    assert "a new run from the start" in cli.run_expecting_error("evaluate", f"run={run_directory}")
    assert "Resuming" not in cli("run", *OPTIONS).err
    rows = [row for row in cli("report", "format=csv").rows if row["model"] == "fsfont"]
    assert {(row["recipe_revision"], row["seeds"]) for row in rows} == {("1", "1"), ("99", "1")}


def test_an_edited_config_is_refused(cli, run_directory):
    path = run_directory / "config.yaml"
    path.write_text(path.read_text().replace("model.shots: 3", "model.shots: 1"))
    assert "undo the edit" in cli.run_expecting_error("evaluate", f"run={run_directory}")


def test_results_glyphs_and_curves(cli, run_directory):
    (report,) = json.loads(cli("report", "format=json", "by=complexity").out)
    bands = [row["l1"] for row in report["rows"] if (row["model"], row["split"]) == ("fsfont", "UFUC")]
    expected = read_result(run_directory).metrics["l1"].splits["UFUC"].mean
    assert (len(bands), np.mean(bands)) == (3, pytest.approx(expected, abs=1e-5))
    (table,) = collect_results(Path("runs"), include_bundled=False).tables
    rows, ground_truth = table.blocks[0].rows, open_table_ground_truth(Path("runs"), table, [])
    keys = rank_worst_glyphs(ground_truth.get_tasks("UFUC"), rows[-1], table.columns[0])
    panel = build_panel(ground_truth, {"fsfont": run_directory}, keys[:1])
    assert (len(keys), panel.rows[0][1].shape) == (24, panel.truth.shape)
    assert "validation/l1" in set(read_curves(rows)["curve"])


def test_votes(cli, run_directory):
    rows = cli("study", "votes").rows
    assert sorted((row["picked"], row["milliseconds"]) for row in rows) == [("0", "900"), ("1", "900")]


def test_a_printed_sheet(run_directory):
    assert read_user_glyphs(Path("sheet.png")).characters == "永和"


def write_sample(archive):
    with TemporaryDirectory() as directory:
        os.chdir(directory)
        build_store(Path("store"))
        assert main(["run", *OPTIONS]) == 0
        assert main(["study", "create", "models=fsfont,content", "style=2", "accuracy=1"]) == 0
        (study,) = (store := StudyStore(Path("runs"))).list_studies()
        rater = store.get_rater_id(study, "a sample, not a person", register=True)
        store.add_vote(study, Vote(rater, 0, study.design.trials[0].order, [0], 900))
        assert main(["template", "text=永和", "out=sheet.pdf"]) == 0
        sheet = fill_template_page("sheet.pdf", {n: render_glyph(c, 1, 64) for n, c in enumerate("永和")})
        Image.fromarray(np.asarray(sheet.reduce(2)) | 15).save("sheet.png")
        Path("sheet.pdf").unlink()
        for events in Path().rglob("events.*"):  # their names hold the machine's
            events.rename(events.with_name("events.out.tfevents.0"))
        for text in (*Path().rglob("config.yaml"), *Path().rglob("run.log")):
            text.write_text(text.read_text().replace(f"{Path.cwd()}/", ""))
        shutil.make_archive(str(archive.with_suffix("")), "zip")


if __name__ == "__main__":
    write_sample(Path(sys.argv[1]).absolute())
