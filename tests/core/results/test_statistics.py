import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from fontbench.results.statistics import CrossedSample, adjust_p_values


@given(st.integers(2, 10), st.integers(0, 999))
def test_one_factor_gives_students_interval_and_paired_test(font_count, seed):
    first, second = values = np.random.default_rng(seed).normal(size=(2, font_count))
    for sample in (CrossedSample(values[:, :, None]), CrossedSample(values[:, None])):
        estimate = sample.estimate_means()[0]
        expected = scipy.stats.ttest_1samp(first, 0).confidence_interval()
        assert (estimate.low, estimate.high) == pytest.approx(expected)
        assert sample.compute_p_values()[0, 1] == pytest.approx(scipy.stats.ttest_rel(first, second).pvalue)


def test_intervals_cover_the_true_mean_of_two_crossed_factors():
    rng = np.random.default_rng(0)
    values = sum(rng.normal(size=(20_000, *shape)) for shape in ((9, 1), (1, 10), (9, 10)))
    estimates = CrossedSample(values).estimate_means()
    assert 0.94 <= np.mean([estimate.low <= 0 <= estimate.high for estimate in estimates]) <= 0.96


@pytest.mark.parametrize("success_count", [0, 441, 450])
def test_a_proportion_without_variation_gets_wilsons_interval(success_count):
    (estimate,) = CrossedSample(np.full((1, 9, 10), success_count / 450)).estimate_proportions(450)
    expected = scipy.stats.binomtest(success_count, 450).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-6)


def test_a_single_value_gives_no_interval_and_no_winner():
    sample = CrossedSample(np.array([[[0.1]], [[0.9]]]))
    assert sample.estimate_means()[0].low is None
    assert sample.find_significant_best(higher_is_better=True) is None
    assert sample.compute_rank_intervals(higher_is_better=True) == [(1, 2), (1, 2)]


def test_holms_correction():
    assert adjust_p_values(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_rank_intervals_separate_the_ends_of_a_chain_of_ties():
    noise = np.random.default_rng(0).normal(size=(12, 20, 1))
    values = noise - noise.mean(1, keepdims=True) + 0.3 * np.arange(12)[:, None, None]
    sample = CrossedSample(values)
    assert (np.diag(sample.compute_p_values(), 1) > 0.05).all()
    ranks = sample.compute_rank_intervals(higher_is_better=False)
    assert ranks[0][1] < ranks[-1][0]


@given(st.integers(2, 8), st.booleans(), st.integers(0, 999))
def test_rank_intervals_contain_the_observed_rank_and_agree_with_the_star(row_count, higher_is_better, seed):
    rng = np.random.default_rng(seed)
    sample = CrossedSample(rng.normal(size=(row_count, 6, 4)) + rng.normal(size=(row_count, 1, 1)))
    ranks = sample.compute_rank_intervals(higher_is_better)
    observed = scipy.stats.rankdata(-sample.means if higher_is_better else sample.means)
    assert all(best <= rank <= worst for rank, (best, worst) in zip(observed, ranks, strict=True))
    assert sample.find_significant_best(higher_is_better) == (
        ranks.index((1, 1)) if (1, 1) in ranks else None
    )
