"""Simulates benchmarks and user studies with a known truth, and measures what the statistics promise.

python benchmarks/interval_coverage.py [REPETITIONS]. All scores and votes in it are synthetic.
"""

import sys
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np
from scipy.special import ndtri

from fontbench.results.folds import assign_folds, summarize_glyph_scores
from fontbench.results.samples import RowScores, build_sample, estimate_rows
from fontbench.results.statistics import SIGNIFICANCE
from fontbench_leaderboard.study.intervals import VoteGrid

SEED, FONT, CHARACTER = 1, 2, 3  # axes


@dataclass(frozen=True)
class Scenario:
    """Standard deviations of additive effects. The defaults are about those of FSFont's LPIPS at `quick`."""

    lineage_sizes: tuple[int, ...] = (1,) * 9
    character_count: int = 50
    seed_counts: tuple[int, ...] = (1,)  # of each row; the first row is measured
    lineage: float = 0.024
    weight: float = 0.0  # of a font within its lineage
    character: float = 0.028
    glyph: float = 0.044
    seed: float = 0.0
    skew: float = 0.0  # the sigma of a log-normal lineage effect; 0 for a normal one
    proportion: float | None = None  # the true mean of a metric that thresholds the sum of the effects

    @property
    def metric(self):
        return "legibility" if self.proportion else "lpips"


SCENARIOS = {
    "9 fonts, 50 characters (`quick`)": Scenario(),
    "20 fonts, 100 characters (`medium`)": Scenario((1,) * 20, 100),
    "5 fonts": Scenario((1,) * 5),
    "9 lineages, one with six weights": Scenario((6, *[1] * 8), weight=0.008),
    "characters vary more than fonts": Scenario(lineage=0.006),
    "skewed fonts (skewness 1)": Scenario(skew=0.31),
    "3 seeds": Scenario(seed_counts=(3,), seed=0.003),
    "3 seeds that vary as much as the mean over fonts": Scenario(seed_counts=(3,), seed=0.014),
    "1 seed, beside two rows with 3": Scenario(seed_counts=(1, 3, 3), seed=0.008),
    "a proportion of 0.3": Scenario(proportion=0.3),
    "a proportion of 0.9": Scenario(proportion=0.9, lineage=0.012),
    "a proportion of 0.98": Scenario(proportion=0.98, lineage=0.012),
}


def simulate_sample(scenario, rng, offsets=0.0):
    """Rows have independent effects, like the differences between methods. `offsets` are their true means."""
    lineage_indices = np.repeat(np.arange(len(scenario.lineage_sizes)), scenario.lineage_sizes)
    fonts = [f"{index:03}" for index in range(len(lineage_indices))]
    shape = len(scenario.seed_counts), max(scenario.seed_counts), len(fonts), scenario.character_count

    def sample_effects(deviation, *axes):
        """Varies between rows, and along `axes` of `shape`."""
        return rng.normal(
            0, deviation, [size if axis in (0, *axes) else 1 for axis, size in enumerate(shape)]
        )

    effects = sample_effects(1, FONT)[:, :, lineage_indices]
    if sigma := scenario.skew:
        effects = (np.exp(sigma * effects - sigma**2 / 2) - 1) / np.sqrt(np.expm1(sigma**2))
    values = (
        np.reshape(offsets, (-1, 1, 1, 1))
        + scenario.lineage * effects
        + sample_effects(scenario.weight, FONT)
        + sample_effects(scenario.seed, SEED)
        + sample_effects(scenario.seed, SEED, FONT)
        + sample_effects(scenario.character, CHARACTER)
        + sample_effects(scenario.glyph, FONT, CHARACTER)
    )
    if scenario.proportion:
        deviation = np.linalg.norm([scenario.lineage, scenario.character, scenario.glyph])
        values = (values < deviation * ndtri(scenario.proportion)).astype(float)
    folds = assign_folds(tuple(map(str, range(scenario.character_count))))
    runs = iter(
        summarize_glyph_scores(fonts, values[np.arange(shape[1]) < np.c_[list(scenario.seed_counts)]], folds)
    )
    rows = [RowScores(list(islice(runs, seed_count))) for seed_count in scenario.seed_counts]
    return build_sample(rows, scenario.metric, dict(zip(fonts, map(str, lineage_indices), strict=True))), rows


def measure_coverage(scenario, repetitions):
    """The coverage of our interval, and of a percentile bootstrap over fonts."""
    rng, truth, hits = np.random.default_rng(0), scenario.proportion or 0, []
    font_count = sum(scenario.lineage_sizes)
    bootstrap_weights = rng.multinomial(font_count, [1 / font_count] * font_count, 1000) / font_count
    # Rows with equally many seeds do not affect each other, so one table holds many repetitions.
    batch_size = 100 if len(scenario.seed_counts) == 1 else 1
    scenario = replace(scenario, seed_counts=scenario.seed_counts * batch_size)
    while len(hits) < repetitions:
        sample, rows = simulate_sample(scenario, rng)
        estimates = estimate_rows(sample, scenario.metric, rows[0].seeds[0])
        for estimate, row in zip(estimates[:batch_size], rows, strict=False):
            fraction_below = np.count_nonzero(bootstrap_weights @ row.seeds[0].means < truth) / 1000
            hits.append([estimate.low <= truth <= estimate.high, 0.025 <= fraction_below <= 0.975])
    return np.mean(hits, 0)


def measure_comparisons(repetitions, row_count=10):
    """How often equal methods are told apart, and how often rank intervals cover the ranks of close ones."""
    rng, outcomes = np.random.default_rng(0), []
    scenario = Scenario(seed_counts=(1,) * row_count, lineage=0.014, character=0.007, glyph=0.017)
    for _ in range(repetitions):
        equal, _ = simulate_sample(scenario, rng)
        close, _ = simulate_sample(scenario, rng, [0.004 * index for index in range(row_count)])
        ranks = close.compute_rank_intervals(higher_is_better=False)
        outcomes.append(
            [
                equal.compute_p_values()[0, 1] < SIGNIFICANCE,
                equal.compute_rank_intervals(higher_is_better=False)[0] != (1, row_count),
                equal.find_significant_best(higher_is_better=False) is not None,
                np.mean([best <= rank <= worst for rank, (best, worst) in enumerate(ranks, 1)]),
            ]
        )
    names = (
        "A paired test separates two equal methods",
        f"A rank interval separates one of {row_count} equal methods from any other",
        f"One of {row_count} equal methods gets a star",
        f"A rank interval covers the true rank, among {row_count} close methods",
    )
    return dict(zip(names, np.mean(outcomes, 0), strict=True))


def measure_ablation_errors(seed_count, repetitions):
    """How often a row with one seed is told from an equal row with `seed_count`, if mostly seeds differ."""
    rng = np.random.default_rng(0)
    scenario = Scenario(seed_counts=(seed_count, 1), lineage=0.002, character=0.001, glyph=0.01, seed=0.003)
    p_values = [simulate_sample(scenario, rng)[0].compute_p_values()[0, 1] for _ in range(repetitions)]
    return np.mean(np.less(p_values, SIGNIFICANCE))


def measure_study_coverage(rater_count, concentration, repetitions, preferences=(0.5, 0.3, 0.15, 0.05)):
    """Of proportions and ratings, for 30 trials in 9 fonts. Raters and fonts each shift the preferences."""
    rng, preferences, hits = np.random.default_rng(0), np.array(preferences), []
    truths = [*preferences, *np.log(preferences) - np.log(preferences).mean()]
    raters, trials = np.indices((rater_count, 30)).reshape(2, -1)
    grid = VoteGrid(raters, trials, fonts := trials % 9)
    for _ in range(repetitions):
        by_rater, by_font = (rng.dirichlet(concentration * preferences, count) for count in (rater_count, 9))
        wins = rng.multinomial(1, (by_rater[raters] + by_font[fonts]) / 2).astype(float)
        estimates = [*grid.estimate_proportions(wins), *grid.estimate_luce_ratings(wins)]
        hits.append([e.low <= truth <= e.high for e, truth in zip(estimates, truths, strict=True)])
    return np.reshape(hits, (repetitions, 2, -1)).mean((0, 2))


def main(repetitions=10_000):
    print("| Scenario | Coverage | Bootstrap over fonts |\n|---|---|---|")
    for name, scenario in SCENARIOS.items():
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in measure_coverage(scenario, repetitions))} |")
    print("\n| User study | Proportions | Luce ratings |\n|---|---|---|")
    for concentration, rater_count in product((12, 3), (8, 25)):
        rates = measure_study_coverage(rater_count, concentration, repetitions // 4)
        name = f"{rater_count} raters, concentration {concentration}"
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")
    print("\n| Event | Rate |\n|---|---|")
    for name, rate in measure_comparisons(repetitions // 4).items():
        print(f"| {name} | {rate:.1%} |")
    for seed_count in (2, 3, 5):
        rate = measure_ablation_errors(seed_count, repetitions // 4)
        print(f"| A paired test separates 1 seed from {seed_count} of an equal method | {rate:.1%} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
