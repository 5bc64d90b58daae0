import shutil
from pathlib import Path

import pytest

from fontbench.results import selection, shipped
from fontbench.results.result import find_results
from fontbench_leaderboard.reference.bundling import export_bundled_results
from support.outside_results import score_shifted_truth

OPTIONS = ["preset=smoke", "metrics=l1", "trainer.device=cpu"]  # on data=corner, which is in the package


@pytest.fixture
def run_directory(tmp_path):
    return score_shifted_truth(tmp_path / "author", OPTIONS, ["theirs"])[0]


def read_scores(cli, *options):
    rows = cli("report", "format=csv", *options).rows
    return [(row["l1"], row["rmse"]) for row in rows if row["model"] == "theirs"]


def test_an_own_result_is_updated_in_place_and_a_submission_is_copied(cli, run_directory):
    cli("submit", f"run={run_directory}", "out=runs/theirs.fontbench")
    content = Path("runs/theirs.fontbench").read_bytes()
    for results in ("runs", "author/runs"):
        cli("rescore", "metrics=rmse", f"results={results}")
    expected = read_scores(cli, "results=author/runs")
    assert read_scores(cli) == expected and len(expected) == 2 and all(map(all, expected))
    assert Path("runs/theirs.fontbench").read_bytes() == content
    assert not Path("author/runs/rescored").exists()


def test_a_shipped_row_gets_a_new_metric_without_its_run(cli, run_directory, tmp_path, monkeypatch):
    export_bundled_results(find_results(run_directory.parent), run_directory.parent, tmp_path / "package")
    for module in (shipped, selection):
        monkeypatch.setattr(module, "find_shipped_directories", lambda: (tmp_path / "package",))
    shipped_results = find_results(Path("package"))
    cli("rescore", "metrics=rmse", "results=author/runs")
    expected = read_scores(cli, "results=author/runs")
    shutil.rmtree("author")

    cli("rescore", "metrics=rmse", "shipped=true", "models=theirs")
    assert read_scores(cli, "shipped=true") == expected  # these glyphs have 16 grey levels already
    assert find_results(Path("package")) == shipped_results
