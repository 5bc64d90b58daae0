"""Arranges the scores of one metric as a sample of lineages, folds of characters and seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fontbench.results.statistics import CrossedSample, Estimate, FloatArray, SeedNoise

PROPORTION_METRICS = ("legibility", "style_accuracy")  # each glyph scores 0 or 1


@dataclass(frozen=True)
class FontScores:
    """One run's scores by one metric, on one split or a part of it."""

    fonts: tuple[str, ...]  # sorted
    means: FloatArray  # [fonts]
    residuals: FloatArray | None = None  # [fonts, folds], with a mean of 0 in each font; None if unknown
    character_count: float = 1  # per font

    @classmethod
    def from_means(
        cls, means: Mapping[str, float], residuals: FloatArray | None = None, character_count: float = 1
    ) -> FontScores:
        fonts = tuple(sorted(means))
        return cls(fonts, np.array([means[font] for font in fonts]), residuals, character_count)

    def select_font(self, index: int) -> FontScores:
        rows = slice(index, index + 1)
        residuals = None if self.residuals is None else self.residuals[rows]
        return FontScores(self.fonts[rows], self.means[rows], residuals, self.character_count)


@dataclass(frozen=True)
class RowScores:
    seeds: Sequence[FontScores]
    depends_on_seed: bool = True


def build_sample(rows: Sequence[RowScores], metric: str, lineages: Mapping[str, str]) -> CrossedSample:
    """Every seed of every row must have the same fonts."""
    runs = [run for row in rows for run in row.seeds]
    fold_count = max(1 if run.residuals is None else run.residuals.shape[1] for run in runs)
    values = np.array([run.means for run in runs])[:, :, None].repeat(fold_count, 2)
    for run_values, run in zip(values, runs, strict=True):
        if run.residuals is not None and run.residuals.shape == run_values.shape:
            run_values += run.residuals
    values = _build_lineage_weights(tuple(lineages.get(font, font) for font in runs[0].fonts)) @ values
    seed_counts = np.array([len(row.seeds) for row in rows])
    starts = seed_counts.cumsum() - seed_counts
    by_seed = {
        index: values[start : start + count].mean((1, 2))
        for index, (start, count) in enumerate(zip(starts.tolist(), seed_counts.tolist(), strict=True))
        if count > 1
    }
    seed_means = np.add.reduceat(values, starts) / seed_counts[:, None, None]
    if not by_seed:
        return CrossedSample(seed_means)
    means = seed_means.mean((1, 2))
    # A proportion near 0 or 1 cannot vary as much as the one whose variance it takes.
    scales = (means * (1 - means)).clip(0) if metric in PROPORTION_METRICS else np.ones(len(rows))
    return CrossedSample(
        seed_means, _estimate_seed_noise(by_seed, scales * [row.depends_on_seed for row in rows])
    )


def estimate_rows(sample: CrossedSample, metric: str, scores: FontScores) -> list[Estimate]:
    """`scores` is any run of `sample`."""
    if metric in PROPORTION_METRICS:
        return sample.estimate_proportions(len(scores.fonts) * scores.character_count)
    return sample.estimate_means()


def estimate_run(scores: FontScores, metric: str, lineages: Mapping[str, str]) -> Estimate:
    return estimate_rows(build_sample([RowScores([scores])], metric, lineages), metric, scores)[0]


@lru_cache(64)
def _build_lineage_weights(lineages: tuple[str, ...]) -> FloatArray:
    """[lineages, fonts]: averages the fonts of each lineage."""
    is_member = np.unique(lineages)[:, None] == np.array(lineages)
    return np.asarray(is_member / is_member.sum(1, keepdims=True))


def _estimate_seed_noise(by_seed: Mapping[int, FloatArray], scales: FloatArray) -> SeedNoise:
    """`by_seed` has the mean of each seed, for each row with several.

    The other rows take the pooled variance, reduced where their item of `scales` is below its source's.
    """
    variances = np.array([means.var(ddof=1) for means in by_seed.values()])
    degrees = np.array([len(means) - 1.0 for means in by_seed.values()])
    ratios = scales[:, None] / scales[list(by_seed)].clip(1e-12)
    weights = ratios.clip(max=1) * degrees / degrees.sum()
    weights[list(by_seed)] = np.diag(1 / (degrees + 1))
    return SeedNoise(weights * variances, degrees)
