from pathlib import Path

import msgspec
import numpy as np
import pytest

from fontbench.errors import UserError
from fontbench.files import write_record
from fontbench.results.glyph_archive import check_glyphs, has_glyphs, read_result_glyphs
from fontbench.results.glyph_scores import read_glyph_scores
from fontbench.results.ground_truth import open_ground_truth
from fontbench.results.result import RESULT, WEIGHTS, find_results, read_result
from fontbench.results.score_matrices import add_statistics
from fontbench_leaderboard.board.collection import BUNDLED_RESULTS
from fontbench_leaderboard.reference.bundling import export_bundled_results, remove_older_revisions
from support.synthetic_results import write_synthetic_results


def write_result(name, **fields):
    write_synthetic_results(Path("template"), 1)
    result = read_result(Path("template/run0"))
    info = msgspec.structs.replace(result.method_info, **{"model_revision": 2, "recipe_revision": 2} | fields)
    write_record(Path("out", name, RESULT), msgspec.structs.replace(result, method_info=info))
    return Path("out", name)


@pytest.mark.parametrize(
    ("fields", "is_removed"),
    [
        ({"model_revision": 1}, True),
        ({"recipe_revision": 1}, True),
        ({}, False),
        ({"model_revision": 3}, False),
        ({"model_revision": 1, "recipe_revision": 3}, False),
        ({"recipe_revision": 1, "seed": 1}, False),
        ({"recipe_revision": 1, "model": "other"}, False),
        ({"recipe_revision": 1, "preset": "standard"}, False),
        ({"recipe_revision": 1, "recipe": "published"}, False),
        ({"recipe_revision": 1, "changes": ("model.sam=False",)}, False),
    ],
)
def test_only_an_older_revision_of_the_same_job_is_removed(fields, is_removed):
    current, other = write_result("current"), write_result("other", **fields)
    remove_older_revisions(current, current.parent)
    assert (current.exists(), other.exists()) == (True, not is_removed)


def test_a_full_run_is_never_removed():
    older = write_result("older", recipe_revision=1)
    (older / WEIGHTS).touch()
    current = write_result("current")
    remove_older_revisions(current, current.parent)
    assert (older / RESULT).exists()


def test_a_shipped_method_has_every_glyph_and_score_and_a_control_has_no_glyph(results_directory):
    results = find_results(results_directory)
    export_bundled_results(results, results_directory, Path("out"))
    assert not list(Path("out").rglob("originals*"))
    for source, result in results.items():
        directory = Path("out", source.relative_to(results_directory))
        shipped = read_result(directory)
        assert shipped.metrics == add_statistics(source, result).metrics
        assert read_glyph_scores(directory).equals(read_glyph_scores(source))
        assert has_glyphs(directory) == (result.method_info.kind != "control")
        if has_glyphs(directory):
            check_glyphs(directory, shipped)
            for task in open_ground_truth(results_directory, result.protocol).index.tasks:
                pixels = read_result_glyphs(directory, task)
                assert len(np.unique(pixels)) <= shipped.method_info.grey_levels == 16
                assert np.abs(pixels.astype(int) - read_result_glyphs(source, task)).max() <= 8


def test_shipping_into_the_results_directory_is_refused(results_directory):
    results = find_results(results_directory)
    with pytest.raises(UserError, match="would overwrite"):
        export_bundled_results(results, results_directory, results_directory)
    assert find_results(results_directory) == results


def test_the_bundled_scores_agree_with_the_bundled_glyphs():
    results = {
        directory: result
        for directory, result in find_results(BUNDLED_RESULTS).items()
        if result.protocol.data == "starter" and has_glyphs(directory)
    }
    assert results
    for directory, result in results.items():
        ground_truth = open_ground_truth(Path("none"), result.protocol, [directory])
        errors = [
            np.abs(read_result_glyphs(directory, task) / 255 - ground_truth.read_truth(task) / 255).mean(
                (1, 2)
            )
            for task in ground_truth.index.tasks
        ]
        differences = np.concatenate(errors) - read_glyph_scores(directory)["l1"].to_numpy()
        assert np.abs(differences).max() <= 8 / 255 and abs(differences.mean()) <= 0.002, directory


def test_the_bundled_results_are_small_and_hold_no_real_glyph_outside_the_package():
    assert sum(path.stat().st_size for path in BUNDLED_RESULTS.rglob("*") if path.is_file()) < 24e6
    for directory, result in find_results(BUNDLED_RESULTS).items():
        if result.protocol.data != "starter":
            assert has_glyphs(directory) == (result.method_info.kind != "control"), directory
            assert not list(BUNDLED_RESULTS.glob(f"controls/real-{result.protocol.id}"))
