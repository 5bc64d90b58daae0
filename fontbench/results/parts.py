"""Splits the scores of a result among the blocks of a table: by split, and by font, complexity or given."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fontbench.errors import UserError
from fontbench.results.given import describe_group
from fontbench.results.result import GLYPH_SCORES, Result
from fontbench.results.result_files import has_result_file
from fontbench.results.samples import FontScores
from fontbench.results.score_matrices import get_font_scores, read_score_matrices

BREAKDOWNS = ("font", "complexity", "given")
type BlockKey = tuple[str, str]  # split and part
type Parts = dict[BlockKey, dict[str, FontScores]]  # by block and metric


def collect_parts(directory: Path, result: Result, by: str | None) -> Parts:
    if by == "complexity":
        return {
            (split, band): scores
            for split, matrices in read_score_matrices(directory, result, result.metrics).items()
            for band, scores in matrices.summarize_by_complexity()
        }
    parts: Parts = defaultdict(dict)
    for name, measurement in result.metrics.items():
        for split, scores in measurement.splits.items():
            parts[split, ""][name] = get_font_scores(result, split, scores)
    if not result.has_residuals and has_result_file(directory / GLYPH_SCORES):
        with suppress(UserError):  # the table then notes that the row's intervals omit the characters
            for split, matrices in read_score_matrices(directory, result, result.metrics).items():
                for name, summary in matrices.summarize().items():
                    parts[split, ""][name] = replace(parts[split, ""][name], residuals=summary.residuals)
    if by == "given":
        return {(split, describe_group(result.method_info)): scores for (split, _), scores in parts.items()}
    return _split_by_font(parts) if by == "font" else parts


def collect_real_parts(result: Result, by: str | None) -> Parts:
    """The scores of the ground truth, which are stored only per font."""
    parts: Parts = defaultdict(dict)
    for name, measurement in result.metrics.items():
        for split, scores in measurement.splits.items():
            if scores.real and by in (None, "font"):
                parts[split, ""][name] = get_font_scores(result, split, scores, real=True)
    return _split_by_font(parts) if by == "font" else parts


def _split_by_font(parts: Parts) -> Parts:
    by_font: Parts = defaultdict(dict)
    for (split, _), metrics in parts.items():
        for name, scores in metrics.items():
            for index, font in enumerate(scores.fonts):
                by_font[split, font][name] = scores.select_font(index)
    return by_font
