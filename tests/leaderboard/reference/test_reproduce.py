import shutil
from itertools import filterfalse
from pathlib import Path

import msgspec
import pandas as pd
import pytest

from fontbench.config.compose import compose_config
from fontbench.config.generation import list_generation_changes
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.files import write_record
from fontbench.plugins.registry import get_registry
from fontbench.results.glyph_archive import check_glyphs, has_glyphs, read_result_glyphs
from fontbench.results.ground_truth import open_ground_truth
from fontbench.results.layout import format_row_label
from fontbench.results.result import RESULT, find_results
from fontbench.results.score_matrices import add_statistics
from fontbench.results.table import build_tables
from fontbench.runs.data import open_benchmark
from fontbench.runs.directory import get_run_directory
from fontbench_leaderboard.board.collection import BUNDLED_RESULTS, collect_results, is_control
from fontbench_leaderboard.board.curves import CURVE_FILE, has_curves
from fontbench_leaderboard.reference import reproduce


@pytest.fixture
def set_jobs(monkeypatch, smoke_options):
    """Replaces a part's jobs with tiny FSFont runs, one for each string of extra options."""

    def set_part(part, *extra_options):
        job = " ".join(["model=fsfont model.width=4 scored=12", *smoke_options])
        monkeypatch.setitem(reproduce.PARTS, part, [f"{job} {options}" for options in extra_options])

    return set_part


def compose_jobs(parts):
    return [
        compose_config(Settings, parse_overrides(job.split()))
        for part in parts
        for job in reproduce.PARTS[part]
    ]


@pytest.fixture(scope="module")
def default_jobs():
    return compose_jobs(reproduce.DEFAULT_PARTS.split(","))


def test_ship_keeps_the_scores_and_skips_complete_jobs(cli, set_jobs):
    set_jobs("methods", "", "seed=1")
    assert "2 seeds" in cli("reproduce", "parts=methods", "ship=out").out
    assert [result.metrics for result in find_results(Path("out")).values()] == [
        add_statistics(path, result).metrics for path, result in find_results(Path("runs")).items()
    ]

    shutil.rmtree("runs")
    assert "2 seeds" in cli("reproduce", "parts=methods", "ship=out").out
    assert not Path("runs").exists()

    next(Path("out").glob(f"*seed1*/{CURVE_FILE}")).unlink()
    cli("reproduce", "parts=methods", "ship=out")
    assert ["seed1" in directory.name for directory in Path("runs").glob("fsfont-*")] == [True]


def test_a_job_with_only_other_generation_options_ships_its_own_row_once(cli, set_jobs):
    set_jobs("methods", "", "generation.seed=1")
    assert "generation.seed=1" in cli("reproduce", "parts=methods", "ship=out").out
    shutil.rmtree("runs")
    assert "generation.seed=1" in cli("reproduce", "parts=methods", "ship=out").out
    assert not Path("runs").exists()


def test_ship_replaces_the_older_revision_of_the_same_job(cli, set_jobs):
    set_jobs("methods", "")
    cli("reproduce", "parts=methods", "ship=out")
    ((run_directory, result),) = find_results(next(Path("out").glob("fsfont-*"))).items()
    info = msgspec.structs.replace(result.method_info, recipe_revision=result.method_info.recipe_revision - 1)
    write_record(Path("out/older", RESULT), msgspec.structs.replace(result, method_info=info))
    shutil.rmtree(run_directory)
    cli("reproduce", "parts=methods", "ship=out")
    assert {path.name for path in Path("out").iterdir()} == {"controls", run_directory.name}


@pytest.mark.slow
def test_a_job_with_fewer_metrics_does_not_overwrite_the_bundled_controls(cli, set_jobs):
    for part, options in {"methods": "metrics=l1,ssim", "seeds": "seed=1 metrics=l1"}.items():
        set_jobs(part, options)
        cli("reproduce", f"parts={part}", f"results={part}", "ship=out")
    metric_names = [list(result.metrics) for result in find_results(Path("out/controls")).values()]
    assert metric_names == [["l1", "ssim"]] * 4


@pytest.mark.slow
def test_ship_keeps_only_the_validation_curves(cli, set_jobs):
    set_jobs("methods", "metrics=lpips")
    cli("reproduce", "parts=methods", "ship=out")
    (path,) = Path("out").glob(f"*/{CURVE_FILE}")
    assert set(pd.read_csv(path)["curve"]) == {"validation/l1", "validation/lpips"}


def test_an_unknown_part_is_rejected(cli):
    assert "choose from: methods" in cli.run_expecting_error("reproduce", "parts=table9")


def test_every_job_has_valid_options_and_every_model_has_a_job():
    models = {job.model_name for job in compose_jobs(reproduce.PARTS)}
    assert models == {name for name, entry in get_registry().generators.items() if not entry.control}


def test_the_default_parts_need_no_gpu(default_jobs):
    assert {job.preset for job in default_jobs} == {"quick"}


def test_the_bundled_starter_results_have_the_default_protocol(default_jobs):
    protocols = [result.protocol for result in find_results(BUNDLED_RESULTS).values()]
    expected_id = open_benchmark(default_jobs[0]).protocol.id
    assert {protocol.id for protocol in protocols if protocol.data == "starter"} == {expected_id}


@pytest.mark.parametrize(
    ("data", "parts", "unshipped_models"),  # as docs/results.md states
    [
        ("starter", reproduce.DEFAULT_PARTS, ["fgtr"] * 3),
        ("hangul", "hangul", ["fsfont", "redraw"]),
        ("open_v2", "medium", []),
    ],
)
def test_every_bundled_run_is_of_a_job_and_is_current_or_labelled_as_older(data, parts, unshipped_models):
    jobs = {
        (
            job.model_name,
            job.preset,
            job.recipe.name,
            (*job.changes, *list_generation_changes(job)),
            job.seed,
        ): job
        for job in compose_jobs(parts.split(","))
    }
    (table,) = [table for table in build_tables(find_results(BUNDLED_RESULTS)) if table.protocol.data == data]
    unshipped_jobs = dict(jobs)
    for row in filterfalse(is_control, table.blocks[0].rows):
        for directory, result in row.results.items():
            info, label = result.method_info, format_row_label(row)
            job = jobs[key := (info.model, info.preset, info.recipe, info.variant, info.seed)]
            unshipped_jobs.pop(key, None)
            revisions = {
                "model": (info.model_revision, job.model_revision),
                "recipe": (info.recipe_revision, job.recipe.revision),
            }
            for name, (bundled_revision, current_revision) in revisions.items():
                assert bundled_revision <= current_revision
                assert (f"{name} revision {bundled_revision}" in label) == (
                    bundled_revision < current_revision
                )
            if "revision" not in label:
                # Covers changed options; `fontbench.plugins.revisions --check` covers changed source.
                assert directory.name == get_run_directory(job, table.protocol).name
    assert sorted(job.model_name for job in unshipped_jobs.values()) == unshipped_models


def test_the_bundled_results_have_glyphs_and_curves():
    (table,) = [
        t for t in collect_results(Path("none"), include_bundled=True).tables if t.protocol.data == "starter"
    ]
    rows = table.blocks[0].rows
    results = {path: result for row in rows for path, result in row.results.items() if has_glyphs(path)}
    assert {*reproduce.MODELS, "nearest"} <= {result.method_info.model for result in results.values()}
    task = open_ground_truth(Path("none"), table.protocol, results).get_tasks("UFUC")[-1]
    for directory, result in results.items():
        check_glyphs(directory, result)
        assert read_result_glyphs(directory, task).shape == (len(task.characters), 64, 64)
    assert all(has_curves(row) for row in rows if row.method_info.training)
