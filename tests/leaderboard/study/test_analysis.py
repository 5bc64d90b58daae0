"""All votes are simulated."""

import choix
import numpy as np
import pytest

from fontbench_leaderboard.study.analysis import analyse_votes, compute_fleiss_kappa
from fontbench_leaderboard.study.store import Vote
from support.synthetic_results import build_synthetic_design

PREFERENCES = np.array([0.5, 0.3, 0.15, 0.05])
DEFECT_RATES = np.array([0.02, 0.1, 0.3, 0.6])


def simulate_votes(design, rater_count, rng, preferences=PREFERENCES, inattentive_raters=()):
    """Each rater's probabilities are sampled around the population's."""
    votes = []
    for rater_id in range(rater_count):
        rater_preferences = rng.dirichlet(12 * preferences)
        defect_rates = rng.beta(12 * DEFECT_RATES, 12 * (1 - DEFECT_RATES))
        if rater_id in inattentive_raters:
            rater_preferences, defect_rates = np.full(4, 0.25), np.zeros(4)
        choices = rng.choice(4, len(design.trials), p=rater_preferences).tolist()
        for index, trial in enumerate(design.trials):
            selected_options = [choices[index]]
            if trial.task == "accuracy":
                selected_options = np.flatnonzero(rng.random(4) < defect_rates).tolist()
            if trial.is_attention_check and rater_id not in inattentive_raters:
                selected_options = trial.correct_options
            votes.append(Vote(rater_id, index, trial.order, selected_options, 900))
    return votes


def analyse_style(design, votes):
    return analyse_votes(design, votes).task_results["style"]


def test_known_preferences_are_recovered():
    design = build_synthetic_design(accuracy_count=20, checks_per_task=3)
    votes = simulate_votes(design, 203, np.random.default_rng(0), inattentive_raters={0, 1, 2})
    results = analyse_votes(design, votes)
    style, accuracy = results.task_results.values()
    assert results.flagged_raters == {0, 1, 2}
    assert (sum(rater.is_finished for rater in results.raters.values()), style.rater_count) == (203, 200)
    assert (style.vote_count, accuracy.vote_count) == (6000, 4000)
    assert [estimate.mean for estimate in style.proportions] == pytest.approx(PREFERENCES, abs=0.03)
    assert [estimate.mean for estimate in accuracy.proportions] == pytest.approx(1 - DEFECT_RATES, abs=0.03)
    assert style.winner_index == accuracy.winner_index == 0
    assert style.metric_agreement["true"].mean == pytest.approx(PREFERENCES @ [1, 2 / 3, 1 / 3, 0], abs=0.02)
    assert accuracy.metric_agreement["true"].low > 0.8
    assert style.metric_agreement["noise"].mean == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("picks", "is_flagged"), [([], False), ([1], True), ([0, 0, 1], True), ([0, 0, 0, 1], False)]
)
def test_failed_checks_are_divided_by_the_checks_that_the_rater_saw(picks, is_flagged):
    design = build_synthetic_design(style_count=1, checks_per_task=3)  # option 0 is correct in every check
    votes = [Vote(0, index, [0, 1, 2, 3], [pick], 900) for index, pick in enumerate([0, *picks])]
    assert bool(analyse_votes(design, votes).flagged_raters) == is_flagged


def test_ratings_match_a_fitted_luce_model():
    design = build_synthetic_design()
    votes = simulate_votes(design, 60, np.random.default_rng(1))
    comparisons = [
        (vote.selected_options[0], [*set(range(4)) - set(vote.selected_options)]) for vote in votes
    ]
    ratings = [estimate.mean for estimate in analyse_style(design, votes).ratings]
    assert ratings == pytest.approx(choix.ilsr_top1(4, comparisons), abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("rater_count", [8, 25])
def test_intervals_have_their_nominal_coverage(rater_count):
    design, rng = build_synthetic_design(style_count=20), np.random.default_rng(rater_count)
    true_values = [*PREFERENCES, *np.log(PREFERENCES) - np.log(PREFERENCES).mean()]
    is_covered = []
    for _ in range(100):
        result = analyse_style(design, simulate_votes(design, rater_count, rng))
        pairs = zip([*result.proportions, *result.ratings], true_values, strict=True)
        is_covered.append([estimate.low <= true_value <= estimate.high for estimate, true_value in pairs])
    assert 0.91 <= np.mean(is_covered, 0)[:4].mean() <= 0.98
    assert 0.89 <= np.mean(is_covered, 0)[4:].mean() <= 0.98


@pytest.mark.parametrize(
    ("rater_count", "trial_count", "expected_winner"),
    [(1, 3, None), (1, 30, None), (5, 30, None), (40, 3, None), (6, 6, 0)],
)
def test_unanimous_votes_still_need_enough_raters_and_trials(rater_count, trial_count, expected_winner):
    votes = [Vote(*indices, [0, 1, 2, 3], [0], 900) for indices in np.ndindex(rater_count, trial_count)]
    result = analyse_style(build_synthetic_design(), votes)
    assert result.winner_index == expected_winner
    assert result.proportions[0].low is None if rater_count == 1 else result.proportions[0].low < 1


def test_equal_methods_rarely_have_a_winner():
    design, rng = build_synthetic_design(style_count=12), np.random.default_rng(2)
    results = [analyse_style(design, simulate_votes(design, 10, rng, np.full(4, 0.25))) for _ in range(40)]
    assert sum(result.winner_index is not None for result in results) <= 2


def test_fleiss_kappa():
    # 1 and 1/3 of the two items' pairs agree, and chance agreement is (4/6)² + (2/6)².
    expected = (2 / 3 - 5 / 9) / (4 / 9)
    assert compute_fleiss_kappa(np.array([[3.0, 0], [1, 2], [1, 0]])) == pytest.approx(expected)
    assert compute_fleiss_kappa(np.array([[4.0, 0], [0, 4]])) == 1
    assert compute_fleiss_kappa(np.array([[1.0, 0]])) is None
