"""Intervals, paired tests and ranks for means over two crossed random factors, and over seeds.

In a table the factors are lineages and folds of characters; in a user study, raters and trials.
docs/statistics.md derives the formulas, and benchmarks/interval_coverage.py tests them in simulation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

type FloatArray = NDArray[np.float64]
SIGNIFICANCE = 0.05
_TOLERANCE = 1e-9  # a difference or standard error below it is rounding error


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% confidence interval. A sample without variation gives no interval."""

    mean: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class SeedNoise:
    """Each estimate of the variance between seeds is a source; methods with one seed share a pooled one."""

    variances: FloatArray  # [methods, sources]: what each source adds to the variance of each mean
    degrees_of_freedom: FloatArray  # [sources]


class CrossedSample:
    """`values` is [methods, first factor, second factor]. Every method has the same levels of each."""

    def __init__(self, values: FloatArray, seed_noise: SeedNoise | None = None) -> None:
        method_count, first_count, second_count = values.shape
        self.means: FloatArray = values.mean((1, 2))
        first = values.mean(2) - self.means[:, None]
        second = values.mean(1) - self.means[:, None]
        residuals = values - self.means[:, None, None] - first[:, :, None] - second[:, None]
        self._cell_count = first_count * second_count
        self._degrees = max(first_count - 1, 1), max(second_count - 1, 1)
        # Scaled so that each vector's squared norm is its mean square over the number of cells.
        first_scale, second_scale = first_count * self._degrees[0], second_count * self._degrees[1]
        self._effects = (
            first / np.sqrt(first_scale),
            second / np.sqrt(second_scale),
            residuals.reshape(method_count, -1) / np.sqrt(first_scale * second_scale),
        )
        seed_noise = seed_noise or SeedNoise(np.zeros((method_count, 0)), np.zeros(0))
        self._seed_variances = seed_noise.variances.sum(1)
        self._seed_terms = seed_noise.variances / np.sqrt(seed_noise.degrees_of_freedom)

    def estimate_means(self, min_variances: FloatArray | float = 0.0) -> list[Estimate]:
        """Student's t intervals."""
        variances, quantiles = self._compute_variances_and_quantiles(min_variances)
        errors = np.sqrt(variances)
        bounds = np.c_[self.means, self.means - quantiles * errors, self.means + quantiles * errors]
        return [
            Estimate(*row) if error > _TOLERANCE else Estimate(row[0])
            for row, error in zip(bounds.tolist(), errors.tolist(), strict=True)
        ]

    def estimate_proportions(self, observation_count: float) -> list[Estimate]:
        """Wilson's intervals at the effective sample size, which is at most `observation_count`."""
        means = self.means.clip(0, 1)
        binomial_variances = means * (1 - means)
        variances, quantiles = self._compute_variances_and_quantiles(binomial_variances / observation_count)
        inverse_sizes = np.maximum(variances / binomial_variances.clip(_TOLERANCE), 1 / observation_count)
        weights = quantiles**2 * inverse_sizes
        centres = (means + weights / 2) / (1 + weights)
        half_widths = np.sqrt(weights * binomial_variances + weights**2 / 4) / (1 + weights)
        lows, highs = (centres - half_widths).clip(0, means), (centres + half_widths).clip(means, 1)
        return [Estimate(*row) for row in np.c_[means, lows, highs].tolist()]

    def compute_p_values(self, indices: slice = slice(None)) -> FloatArray:
        """Two-sided paired t-tests of the methods at `indices` against all methods, uncorrected."""

        def sum_squares(vectors: FloatArray, sign: int) -> FloatArray:
            norms = np.square(vectors).sum(1)
            return np.maximum(norms[indices, None] + norms + 2 * sign * vectors[indices] @ vectors.T, 0)

        variances, degrees = self._combine_components(
            [sum_squares(effects, -1) for effects in self._effects],
            self._seed_variances[indices, None] + self._seed_variances,
            sum_squares(self._seed_terms, 1),
        )
        differences = np.abs(self.means[indices, None] - self.means)
        is_testable = (differences > _TOLERANCE) & (self._cell_count > 1)
        statistics = np.where(is_testable, differences, 0) / np.sqrt(variances).clip(_TOLERANCE)
        return np.asarray(2 * stdtr(degrees, -statistics))

    def compute_rank_intervals(self, higher_is_better: bool) -> list[tuple[int, int]]:
        """Each method's best and worst rank, from its tests against the others under Holm's correction."""
        method_count = len(self.means)
        p_values = self.compute_p_values()[~np.eye(method_count, dtype=bool)].reshape(method_count, -1)
        advantages = (self.means[:, None] - self.means)[~np.eye(method_count, dtype=bool)]
        advantages = advantages.reshape(method_count, -1) * (1 if higher_is_better else -1)
        is_significant = adjust_p_values(p_values) < SIGNIFICANCE
        best_ranks = 1 + (is_significant & (advantages < 0)).sum(1)
        worst_ranks = method_count - (is_significant & (advantages > 0)).sum(1)
        return list(zip(best_ranks.tolist(), worst_ranks.tolist(), strict=True))

    def find_significant_best(self, higher_is_better: bool) -> int | None:
        """The index of the method whose rank interval is (1, 1), if there is one among several."""
        if len(self.means) < 2:
            return None
        index = int(self.means.argmax() if higher_is_better else self.means.argmin())
        p_values = np.delete(self.compute_p_values(slice(index, index + 1)), index)
        return index if (adjust_p_values(p_values) < SIGNIFICANCE).all() else None

    def _compute_variances_and_quantiles(
        self, min_variances: FloatArray | float
    ) -> tuple[FloatArray, FloatArray]:
        variances, degrees = self._combine_components(
            [np.square(effects).sum(1) for effects in self._effects],
            self._seed_variances,
            np.square(self._seed_terms).sum(1),
            min_variances,
        )
        return variances, stdtrit(degrees, 1 - SIGNIFICANCE / 2)

    def _combine_components(
        self,
        mean_squares: list[FloatArray],
        seed_variances: FloatArray,
        seed_squares: FloatArray,
        min_variances: FloatArray | float = 0.0,
    ) -> tuple[FloatArray, FloatArray]:
        """The variance of a mean, and Satterthwaite's degrees of freedom."""
        first, second, residual = mean_squares
        second = np.maximum(second - residual, 0)  # `first` already includes the residual variance
        variances = np.maximum(first + second + seed_variances, min_variances)
        squares = first**2 / self._degrees[0] + second**2 / self._degrees[1] + seed_squares
        degrees = np.divide(
            variances**2, squares, out=np.full_like(variances, 1e6), where=squares > _TOLERANCE**4
        )
        return variances, degrees


def adjust_p_values(p_values: FloatArray) -> FloatArray:
    """Holm's correction, along the last axis."""
    order = p_values.argsort(-1)
    scaled = np.take_along_axis(p_values, order, -1) * np.arange(p_values.shape[-1], 0, -1)
    adjusted = np.empty_like(p_values)
    np.put_along_axis(adjusted, order, np.maximum.accumulate(scaled, -1).clip(max=1), -1)
    return adjusted
