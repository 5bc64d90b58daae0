"""Folds of characters: a fixed-size summary of per-glyph scores, from which their variance follows."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from zlib import crc32

import numpy as np

from fontbench.results.result import FOLD_COUNT
from fontbench.results.samples import FontScores
from fontbench.results.statistics import FloatArray


@lru_cache(16)
def assign_folds(characters: tuple[str, ...]) -> FloatArray:
    """One-hot [characters, folds]. The order is pseudo-random, because nearby code points share a radical."""
    order = np.argsort([crc32(character.encode()) for character in characters], kind="stable")
    return np.eye(min(FOLD_COUNT, len(characters)))[order.argsort() % FOLD_COUNT]


def summarize_glyph_scores(fonts: Sequence[str], values: FloatArray, folds: FloatArray) -> list[FontScores]:
    """`values` is [metrics, sorted fonts, characters], with NaN for no score. Drops fonts without any."""
    is_scored = np.isfinite(values)
    counts = is_scored.sum(2, keepdims=True)
    means = values.sum(2, where=is_scored, keepdims=True) / counts.clip(1)
    # Linearised, so that a fold with fewer scored glyphs has less influence, and an empty one has none.
    residuals = np.where(is_scored, values - means, 0) @ folds * (folds.shape[1] / counts.clip(1))
    return [
        FontScores(
            tuple(compress(fonts, has_scores)),
            means[index, has_scores, 0],
            residuals[index, has_scores],
            counts[index].sum() / max(has_scores.sum(), 1),
        )
        for index, has_scores in enumerate(counts[:, :, 0] > 0)
    ]
