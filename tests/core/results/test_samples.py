import numpy as np
import pytest

from fontbench.results.folds import assign_folds, summarize_glyph_scores
from fontbench.results.samples import FontScores, RowScores, build_sample, estimate_rows, estimate_run

FONTS = tuple("abcdefghi")
FONT_MEANS = np.linspace(0.1, 0.3, 9)


def summarize(values):
    folds = assign_folds(tuple(map(str, range(values.shape[1]))))
    return summarize_glyph_scores(FONTS, values[None], folds)[0]


def estimate_widths(rows, metric="l1"):
    return [e.high - e.low for e in estimate_rows(build_sample(rows, metric, {}), metric, rows[0].seeds[0])]


def test_six_weights_of_one_design_count_once():
    means = {"a": 0.1, "b": 0.2, "c": 0.4}
    weights = {f"c{index}": 0.4 for index in range(5)}
    estimate = estimate_run(FontScores.from_means(means | weights), "l1", dict.fromkeys(weights, "c"))
    assert vars(estimate) == pytest.approx(vars(estimate_run(FontScores.from_means(means), "l1", {})))


def test_one_character_that_fails_in_every_font_is_one_observation():
    values = np.ones((9, 50))
    values[:, 7] = 0
    estimate = estimate_run(summarize(values), "legibility", {})
    assert estimate.mean == pytest.approx(0.98)
    assert estimate.low < 0.9
    assert 0.99 < estimate.high < 1


def test_glyphs_without_a_score_are_left_out():
    values = np.random.default_rng(0).random((9, 30))
    values[0], values[1, :25] = np.nan, np.nan
    scores = summarize(values)
    assert scores.fonts == FONTS[1:]
    assert scores.means == pytest.approx(np.nanmean(values[1:], 1))
    assert scores.residuals.mean(1) == pytest.approx(0)


def test_the_variance_between_seeds_reaches_single_seeds_but_not_controls():
    run, shifted = FontScores(FONTS, FONT_MEANS), FontScores(FONTS, FONT_MEANS + 0.05)
    (baseline,) = estimate_widths([RowScores([run])])
    merged, single, control = estimate_widths(
        [RowScores([run, shifted]), RowScores([run]), RowScores([run], depends_on_seed=False)]
    )
    assert single > merged > baseline == pytest.approx(control)


def test_a_difference_within_the_noise_of_seeds_is_not_significant():
    def compute_p_value(seed_shift):
        seeds = [FontScores(FONTS, FONT_MEANS + sign * seed_shift) for sign in (-1, 0, 1)]
        other = FontScores(FONTS, FONT_MEANS + 0.01 + np.resize([0.001, -0.001], 9))
        return build_sample([RowScores(seeds), RowScores([other])], "l1", {}).compute_p_values()[0, 1]

    assert compute_p_value(0.0001) < 0.05 < compute_p_value(0.01)


def test_a_perfect_proportion_does_not_take_the_seed_variance_of_an_unstable_one():
    perfect = RowScores([FontScores(FONTS, np.ones(9), character_count=50)])
    unstable = RowScores([FontScores(FONTS, FONT_MEANS + shift) for shift in (0, 0.3)])
    assert estimate_widths([perfect, unstable], "legibility")[0] == pytest.approx(0.0085, abs=1e-4)
