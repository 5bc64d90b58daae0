"""`scores.csv` as a matrix of fonts and characters for each split and metric, read without pandas."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from fontbench.errors import UserError
from fontbench.protocol.definition import Split
from fontbench.results.folds import assign_folds, summarize_glyph_scores
from fontbench.results.result import GLYPH_SCORES, RESULT, Result, Scores
from fontbench.results.result_files import read_result_file
from fontbench.results.samples import FontScores, estimate_run
from fontbench.results.statistics import FloatArray

BANDS = ("simple", "medium", "complex")
KEY_COLUMNS = ["font", "split", "character", "complexity"]
REPAIR_ADVICE = "delete it and repeat the command that scored it"
# The CSV writer quotes a field that has a comma, so a run of commas outside quotes is a missing score.
_MISSING_SCORE = re.compile(r',(?=[,\r\n])(?=[^"\n]*\n)')


@dataclass(frozen=True)
class ScoreMatrices:
    """One split."""

    fonts: list[str]  # sorted
    characters: tuple[str, ...]  # sorted
    complexity: FloatArray  # [characters]
    metrics: list[str]
    values: FloatArray  # [metrics, fonts, characters]; NaN where there is no score

    def summarize(self, indices: NDArray[np.intp] | None = None) -> dict[str, FontScores]:
        """Each metric's scores on the characters at `indices`, or on all. Omits metrics without scores."""
        indices = np.arange(len(self.characters)) if indices is None else indices
        folds = assign_folds(tuple(self.characters[index] for index in indices.tolist()))
        summaries = summarize_glyph_scores(self.fonts, self.values[:, :, indices], folds)
        return {name: scores for name, scores in zip(self.metrics, summaries, strict=True) if scores.fonts}

    def summarize_by_complexity(self) -> Iterator[tuple[str, dict[str, FontScores]]]:
        """The bands are terciles of the characters."""
        bands = np.array_split(self.complexity.argsort(kind="stable"), len(BANDS))
        return (
            (band, self.summarize(indices))
            for band, indices in zip(BANDS, bands, strict=True)
            if len(indices)
        )


def read_score_matrices(
    directory: Path, result: Result, metrics: Collection[str]
) -> dict[Split, ScoreMatrices]:
    """The columns of `metrics`, after checking that they reproduce the per-font means of `result`."""
    path, pair_count = directory / GLYPH_SCORES, sum(result.protocol.pairs.values())
    if (data := read_result_file(path)).count(b"\n") != 1 + pair_count:
        raise UserError(
            f"{path} does not have the {pair_count:,} complete rows of its {RESULT}; {REPAIR_ADVICE}"
        )
    known_fonts = {
        font for m in result.metrics.values() for scores in m.splits.values() for font in scores.faces
    }
    try:
        matrices = _parse_matrices(data.decode("utf-8-sig"), metrics, known_fonts)
        by_split = {split: matrices[split] for split, count in result.protocol.pairs.items() if count}
    except ValueError, KeyError:
        raise UserError(f"{path} is damaged; {REPAIR_ADVICE}") from None
    for split, split_matrices in by_split.items():
        is_scored = np.isfinite(split_matrices.values)
        counts = is_scored.sum(2)
        means = split_matrices.values.sum(2, where=is_scored) / counts.clip(1)
        for name, font_means, font_counts in zip(
            split_matrices.metrics, means.tolist(), counts.tolist(), strict=True
        ):
            actual = {
                f: mean
                for f, mean, count in zip(split_matrices.fonts, font_means, font_counts, strict=True)
                if count
            }
            expected = scores.faces if (scores := result.metrics[name].splits.get(split)) else {}
            if actual.keys() != expected.keys() or any(
                abs(actual[font] - mean) > 1e-5 * (1 + abs(mean)) for font, mean in expected.items()
            ):
                raise UserError(f"{path} disagrees with its {RESULT} on {name}; {REPAIR_ADVICE}")
    return by_split


def add_statistics(directory: Path, result: Result) -> Result:
    """`result` with the fold residuals and intervals that follow from the `scores.csv` in `directory`."""
    summaries = {
        split: matrices.summarize()
        for split, matrices in read_score_matrices(directory, result, result.metrics).items()
    }

    def update_scores(name: str, split: Split, scores: Scores) -> Scores:
        residuals = summary.residuals if (summary := summaries[split].get(name)) else None
        scores = msgspec.structs.replace(
            scores, residuals=b"" if residuals is None else residuals.astype("<f4").tobytes()
        )
        estimate = estimate_run(get_font_scores(result, split, scores), name, result.protocol.lineages)
        return msgspec.structs.replace(scores, mean=estimate.mean, low=estimate.low, high=estimate.high)

    metrics = {
        name: msgspec.structs.replace(
            measurement,
            splits={split: update_scores(name, split, s) for split, s in measurement.splits.items()},
        )
        for name, measurement in result.metrics.items()
    }
    return msgspec.structs.replace(result, metrics=metrics)


def get_font_scores(result: Result, split: Split, scores: Scores, *, real: bool = False) -> FontScores:
    residuals = None
    if scores.residuals and not real:
        residuals = np.frombuffer(scores.residuals, "<f4").reshape(len(scores.faces), -1).astype(float)
    character_count = max(result.protocol.pairs.get(split, 0) / len(scores.faces), 1)
    return FontScores.from_means(scores.real if real else scores.faces, residuals, character_count)


def _parse_matrices(
    text: str, metrics: Collection[str], known_fonts: Collection[str]
) -> dict[str, ScoreMatrices]:
    if ",," in text or ",\n" in text or ",\r" in text:
        text = _MISSING_SCORE.sub(",nan", text)
    header, *lines = text.removesuffix("\n").split("\n")
    names = header.rstrip("\r").split(",")
    if names[: len(KEY_COLUMNS)] != KEY_COLUMNS:
        raise ValueError(header)
    row_type = np.dtype([("keys", object, 3), ("values", float, (len(names) - 3,))])
    rows = np.loadtxt(lines, row_type, delimiter=",", comments=None, quotechar='"', ndmin=1)
    keys, values = rows["keys"], rows["values"]
    columns = [
        index for index, name in enumerate(names[3:]) if index and name in metrics
    ]  # a font metric has none
    matrices = {}
    for split in set(keys[:, 1]):
        in_split = keys[:, 1] == split
        file_fonts, font_indices = _index_values(tuple(keys[in_split, 0]))
        characters, character_indices = _index_values(tuple(keys[in_split, 2]))
        if len(file_fonts) * len(characters) > 10 * len(rows) + 10_000:  # a crafted file could exhaust memory
            raise ValueError("the fonts share almost no characters")
        matrix = np.full((values.shape[1], len(file_fonts), len(characters)), np.nan)
        matrix[:, font_indices, character_indices] = values[in_split].T
        matrix[np.isinf(matrix).any(2)] = np.nan  # the evaluator omits a font whose mean is infinite
        # The file's font names are escaped for spreadsheets.
        fonts = [font if font in known_fonts else font.removeprefix("'") for font in file_fonts]
        order = sorted(range(len(fonts)), key=fonts.__getitem__)
        matrices[split] = ScoreMatrices(
            sorted(fonts),
            characters,
            np.fmax.reduce(matrix[0]),
            [names[3 + i] for i in columns],
            matrix[columns][:, order],
        )
    return matrices


@lru_cache(8)  # all results of a protocol have the same keys
def _index_values(values: tuple[str, ...]) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    unique, indices = np.unique(np.array(values, object), return_inverse=True)
    return tuple(unique), indices
