import json
from pathlib import Path

import numpy as np
import pytest

from fontbench.results.result import TrainingInfo
from support.reports import FONT_SCORES, read_ufuc_rows, write_result


def test_the_best_is_marked_only_where_the_paired_test_separates_it(cli):
    write_result("a", "steady", FONT_SCORES - 0.005)
    write_result("b", "usual", FONT_SCORES)
    assert [row["best"] for row in read_ufuc_rows(cli)] == ["l1", ""]
    write_result("c", "erratic", FONT_SCORES + np.resize([-0.05, 0.02], 9))
    assert not any(row["best"] for row in read_ufuc_rows(cli))


@pytest.mark.parametrize("difference", [{"preset": "smoke"}, {"settings": {"weights": "other"}}])
def test_smoke_runs_and_mixed_metric_settings_are_not_ranked(cli, difference):
    write_result("a", "good", FONT_SCORES - 0.05, **difference)
    write_result("b", "bad", FONT_SCORES, preset=difference.get("preset", "quick"))
    assert not any(row["best"] for row in read_ufuc_rows(cli))


def test_the_range_between_seeds_is_shown_once_a_row_has_several(cli):
    write_result("a", "single", FONT_SCORES)
    assert "Seeds" not in cli("report").out
    for model, shifts in {"steady": (0, 0.002), "unsteady": (0.01, -0.02, 0)}.items():
        for seed, shift in enumerate(shifts):
            write_result(f"{model}{seed}", model, np.roll(FONT_SCORES, seed) + shift, seed=seed)
    single, *merged = (row["l1_seed_range"] for row in read_ufuc_rows(cli))
    assert (single, [*map(float, merged)]) == ("", pytest.approx([0.002, 0.03]))
    for output_format in ("table", "md", "latex"):
        assert "Seeds of one row differ by up to: L1 0.030." in cli("report", f"format={output_format}").out


def test_protocols_and_presets_never_share_a_table_but_controls_join_each_preset(cli):
    write_result("a", "a", FONT_SCORES)
    write_result("b", "b", FONT_SCORES, protocol="two")
    write_result("c", "c", FONT_SCORES, preset="paper")
    write_result("d", "blank", FONT_SCORES, preset="", kind="control")
    tables = json.loads(cli("report", "format=json").out)
    assert sorted(sorted({row["model"] for row in table["rows"]}) for table in tables) == [
        ["a", "blank"],
        ["b"],
        ["blank", "c"],
    ]


def test_a_metric_whose_network_was_trained_against_is_marked(cli):
    training = TrainingInfo(images=1, seconds=1, hardware="", loss_networks=["vgg"], trained_with_pairs=True)
    write_result("a", "m", FONT_SCORES, settings={"weights": "vgg"}, training=training)
    table = cli("report").out
    assert "m (short)ᶜ" in table
    assert "0.200±0.053ᵇ" in table


@pytest.mark.parametrize(("metrics", "expected"), [(("lpips", "dino"), "dino"), (("lpips",), "lpips")])
def test_rows_are_ranked_by_the_first_ranking_metric_that_all_have(cli, metrics, expected):
    write_result("a", "a", FONT_SCORES, metric_names=("l1", "lpips", "dino"))
    for index, model in enumerate("bc"):
        noise = np.resize([0.01, -0.01], 9) * index
        write_result(model, model, FONT_SCORES + 0.1 + noise, metric_names=("l1", *metrics))
    assert [(row["ranked_by"], row["rank_low"], row["rank_high"]) for row in read_ufuc_rows(cli)] == [
        (expected, "1", "1"),
        (expected, "2", "3"),
        (expected, "2", "3"),
    ]
    assert "3 (2–3)" in cli("report").out


def test_a_metric_that_cannot_read_the_script_is_noted(cli):
    note = "not available: the OCR model cannot read Hangul"
    write_result("a", "m", FONT_SCORES, metric_names=("l1", "legibility"))
    stored = json.loads((path := Path("runs/a/result.json")).read_text())
    stored["metrics"]["legibility"] |= {"splits": {}, "note": note}
    path.write_text(json.dumps(stored))
    assert read_ufuc_rows(cli)[0]["legibility"] == ""
    assert "n/a" in cli("report").out
    assert all(note in cli("report", f"format={name}").out for name in ("table", "md", "latex", "json"))
