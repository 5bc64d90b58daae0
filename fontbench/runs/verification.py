"""Recomputes a result's scores from its glyphs, and lists those that differ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import pandas as pd

from fontbench.errors import UserError
from fontbench.results.glyph_archive import GLYPHS, check_glyphs
from fontbench.results.glyph_scores import read_glyph_scores
from fontbench.results.result import GLYPH_SCORES, Measurement, ProtocolSummary, Result
from fontbench.runs.evaluation import EvaluationPipeline
from fontbench.runs.stored_scoring import copy_result_file

# Other hardware sums in another order. A glyph's score may move ten times as far as a mean.
RELATIVE_TOLERANCE, MEAN_TOLERANCE, GLYPH_TOLERANCE = 1e-3, 1e-4, 1e-3
_KEY_COLUMNS = ["font", "split", "character"]


@dataclass(frozen=True)
class Difference:
    subject: str
    stated: float
    recomputed: float


def recompute_result(
    directory: Path, result: Result, evaluation: EvaluationPipeline
) -> tuple[Result, pd.DataFrame]:
    """The result and the per-glyph scores that the stored glyphs get here, from a temporary copy."""
    from fontbench.runs.recording import ResultWriter  # these import torch
    from fontbench.scoring.evaluator import score_archives

    check_glyphs(directory, result)
    benchmark, tasks = evaluation.benchmark, evaluation.tasks
    runners = evaluation.load_metric_runners(evaluation.metric_versions)
    writer = ResultWriter(benchmark, tasks, result.protocol.faces, evaluation.metric_versions)
    with TemporaryDirectory() as name:
        copy_result_file(directory / GLYPHS, Path(name, GLYPHS))
        (scores,) = score_archives(benchmark, tasks, {directory / GLYPHS: runners}).values()
        return writer.write(Path(name), result.method_info, runners, scores), read_glyph_scores(Path(name))


def find_differences(
    directory: Path, result: Result, evaluation: EvaluationPipeline
) -> dict[str, list[Difference]]:
    """For each of the evaluation's metrics, every stated value that the glyphs do not reproduce."""
    recomputed, recomputed_table = recompute_result(directory, result, evaluation)
    table = read_glyph_scores(directory)
    if not table[_KEY_COLUMNS].equals(recomputed_table[_KEY_COLUMNS]):
        raise UserError(
            f"{directory / GLYPH_SCORES} does not list the pairs of protocol {result.protocol.id}"
        )
    _check_protocol(directory, result.protocol, recomputed.protocol)
    return {
        name: [
            *_compare_means(result.metrics[name], measurement),
            *_compare_glyph_scores(name, table, recomputed_table),
        ]
        for name, measurement in recomputed.metrics.items()
    }


def _check_protocol(directory: Path, stated: ProtocolSummary, actual: ProtocolSummary) -> None:
    """An empty field was added to the format after the result was written."""
    for name, value in msgspec.structs.asdict(stated).items():
        if value and value != getattr(actual, name):
            raise UserError(f"{directory} misstates the field {name!r} of protocol {actual.id}")


def _list_means(measurement: Measurement) -> Mapping[str, float]:
    means = {}
    for split, scores in measurement.splits.items():
        means[f"{split}, mean"] = scores.mean
        means |= {f"{split}, {face}": mean for face, mean in scores.faces.items()}
        means |= {f"{split}, real glyphs of {face}": mean for face, mean in scores.real.items()}
    return means


def _compare_means(stated: Measurement, recomputed: Measurement) -> Iterator[Difference]:
    stated_means, means = _list_means(stated), _list_means(recomputed)
    for subject in {**means, **stated_means}:
        pair = stated_means.get(subject, np.nan), means.get(subject, np.nan)
        if not np.isclose(*pair, RELATIVE_TOLERANCE, MEAN_TOLERANCE):
            yield Difference(subject, *pair)


def _compare_glyph_scores(name: str, stated: pd.DataFrame, recomputed: pd.DataFrame) -> Iterator[Difference]:
    if name in recomputed:  # a font metric has no column
        stated_scores = stated.reindex(columns=[name])[name].to_numpy()
        scores = recomputed[name].to_numpy()
        is_close = np.isclose(stated_scores, scores, RELATIVE_TOLERANCE, GLYPH_TOLERANCE, equal_nan=True)
        for index in np.flatnonzero(~is_close):
            font, split, character = recomputed[_KEY_COLUMNS].iloc[index]
            yield Difference(f"{split}, {font}, {character}", stated_scores[index], scores[index])
