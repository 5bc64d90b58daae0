import pytest

from support.reports import FONT_SCORES, read_ufuc_rows, write_result


def test_seeds_merge_copies_count_once_and_changes_stay_apart(cli):
    write_result("a", "m", FONT_SCORES, seed=0)
    write_result("deep/copy/of/a", "m", FONT_SCORES, seed=0)
    write_result("b", "m", FONT_SCORES + 0.1, seed=1)
    write_result("c", "m", FONT_SCORES, changes=("trainer.images=9",))
    merged, changed = read_ufuc_rows(cli)
    assert (merged["seeds"], float(merged["l1"])) == ("2", pytest.approx(0.25))
    assert float(merged["l1_low"]) < 0.25 < float(merged["l1_high"])
    assert changed["label"] == "m (short, trainer.images=9)"
    assert {"model", "split", "l1", "rmse", "ssim", "lpips", "legibility"} <= merged.keys()


@pytest.mark.parametrize(("offset", "glyphs_sha256"), [(0.1, ""), (0, "other")])
def test_different_results_of_one_seed_get_separate_rows(cli, offset, glyphs_sha256):
    for seed in (0, 1):
        write_result(f"alpha/m{seed}", "m", FONT_SCORES, seed=seed)
        write_result(f"beta/m{seed}", "m", FONT_SCORES + offset, seed=seed, glyphs_sha256=glyphs_sha256)
    assert {row["label"]: float(row["l1"]) for row in read_ufuc_rows(cli)} == pytest.approx(
        {"m (short, in alpha, 2 seeds)": 0.2, "m (short, in beta, 2 seeds)": 0.2 + offset}
    )


@pytest.mark.parametrize("field", ["model_revision", "recipe_revision"])
def test_revisions_never_share_a_row(cli, field):
    write_result("a", "m", FONT_SCORES, seed=0, **{field: 98})
    write_result("b", "m", FONT_SCORES, seed=1, **{field: 99})
    assert [(row[field], row["seeds"]) for row in read_ufuc_rows(cli)] == [("99", "1"), ("98", "1")]
    for output_format in ("table", "md", "latex", "csv", "json"):
        assert f"{field.replace('_', ' ')} 98" in cli("report", f"format={output_format}").out


@pytest.mark.parametrize("other_version", [{"revision": 99}, {"code": "abcdef"}])
def test_a_column_shows_only_the_installed_version_of_its_metric(cli, other_version):
    write_result("a", "a", FONT_SCORES * 100, metric=other_version)
    write_result("b", "b", FONT_SCORES * 100, metric=other_version)
    write_result("c", "c", FONT_SCORES)
    assert [bool(row["l1"]) for row in read_ufuc_rows(cli)] == [False, False, True]
    assert "L1 is omitted for 2 result(s)" in cli("report").out


def test_a_column_does_not_mix_options_of_its_metric(cli):
    for model, options in {"a": "Config(scale=100)", "b": "Config(scale=1)", "c": "Config(scale=1)"}.items():
        write_result(model, model, FONT_SCORES, metric={"options": options})
    assert [bool(row["l1"]) for row in read_ufuc_rows(cli)] == [False, True, True]
