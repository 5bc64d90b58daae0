"""Votes as a crossed sample of raters and trials, since the votes of one rater or trial are correlated."""

from collections.abc import Sequence

import numpy as np

from fontbench.results.statistics import CrossedSample, Estimate, FloatArray

MIN_LEVEL_COUNT = 6  # of each factor, for a winner: unanimous votes have no variance to test against
MAX_TRIAL_FOLDS = 30


class VoteGrid:
    """Locates each vote by its rater and its cluster of trials. Arrays have a row per vote."""

    def __init__(self, rater_ids: Sequence[int], trial_indices: Sequence[int], fonts: Sequence[str]) -> None:
        raters = np.unique(rater_ids, return_inverse=True)[1]
        clusters = np.unique(fonts, return_inverse=True)[1]
        if clusters.max() + 1 < MIN_LEVEL_COUNT:  # the results then hold for these fonts only
            clusters = np.unique(trial_indices, return_inverse=True)[1] % MAX_TRIAL_FOLDS
        self._shape = raters.max() + 1, clusters.max() + 1
        self._cells = raters * self._shape[1] + clusters

    def estimate_proportions(self, successes: FloatArray, counts: FloatArray | None = None) -> list[Estimate]:
        """Each column of `successes` as a proportion of `counts`, which is 1 per vote by default."""
        counts = np.ones(len(successes)) if counts is None else counts
        sample = CrossedSample(self._linearize_ratios(successes, counts))
        return self._require_raters(sample.estimate_proportions(counts.sum()))

    def estimate_luce_ratings(self, wins: FloatArray) -> list[Estimate]:
        """Zero-mean log strengths, with intervals by the delta method.

        Every trial offers all methods, so the maximum-likelihood Luce strengths are the vote counts. A
        pseudo-count of 0.5 keeps the rating of a method without votes finite.
        """
        vote_count, method_count = wins.shape
        totals = wins.sum(0) + 0.5
        deviations = self._linearize_ratios(wins, np.ones(vote_count)) - wins.mean(0)[:, None, None]
        log_strengths = np.log(totals)[:, None, None] + deviations * (vote_count / totals)[:, None, None]
        # The variance if all votes were independent; a method without votes shows none.
        min_variances = (1 - 2 / method_count) / totals + (1 / totals).sum() / method_count**2
        sample = CrossedSample(log_strengths - log_strengths.mean(0))
        return self._require_raters(sample.estimate_means(min_variances))

    def find_winner(self, successes: FloatArray) -> int | None:
        if min(self._shape) < MIN_LEVEL_COUNT:
            return None
        sample = CrossedSample(self._linearize_ratios(successes, np.ones(len(successes))))
        return sample.find_significant_best(higher_is_better=True)

    def _linearize_ratios(self, numerators: FloatArray, denominators: FloatArray) -> FloatArray:
        """[columns, raters, clusters], with each column's ratio of sums as its mean. Cells may be empty."""
        cell_count, total = self._shape[0] * self._shape[1], denominators.sum()
        ratios = numerators.sum(0) / total
        deviations = numerators - denominators[:, None] * ratios
        sums = np.array([np.bincount(self._cells, column, cell_count) for column in deviations.T])
        return np.asarray(ratios[:, None] + sums * cell_count / total).reshape(-1, *self._shape)

    def _require_raters(self, estimates: list[Estimate]) -> list[Estimate]:
        """One rater says nothing of the variance between raters."""
        return estimates if self._shape[0] > 1 else [Estimate(estimate.mean) for estimate in estimates]
