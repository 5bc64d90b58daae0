"""Decides what a result directory still lacks. Only the main process reads these files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fontbench.files import compute_file_digest
from fontbench.results.glyph_archive import GLYPHS
from fontbench.results.result import MetricVersion, Result, has_all_glyph_scores, read_result


@dataclass(frozen=True)
class ScoringPlan:
    cached_result: Result | None  # None if the glyphs must be generated
    metric_names: list[str]  # of the metrics to compute


def plan_scoring(cached_result: Result | None, metric_versions: Mapping[str, MetricVersion]) -> ScoringPlan:
    cached = {name: value.version for name, value in cached_result.metrics.items()} if cached_result else {}
    return ScoringPlan(
        cached_result, [name for name in metric_versions if cached.get(name) != metric_versions[name]]
    )


def read_cached_result(directory: Path) -> Result | None:
    """The directory's result, if it describes the glyphs and the per-glyph scores beside it."""
    result = read_result(directory)
    if result is None or not (directory / GLYPHS).is_file() or not has_all_glyph_scores(directory, result):
        return None
    return result if compute_file_digest(directory / GLYPHS) == result.glyphs_sha256 else None
