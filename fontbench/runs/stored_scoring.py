"""Scores the stored glyphs of an own, shipped or submitted result, without its model."""

import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.files import compute_digest, lock_directory, open_atomic, write_record
from fontbench.glyphs.store import GlyphStore
from fontbench.plugins.registry import get_registry
from fontbench.results.glyph_archive import GLYPHS, check_glyphs
from fontbench.results.local_data import find_benchmark
from fontbench.results.result import GLYPH_SCORES, RESULT, MethodInfo, ProtocolSummary, Result
from fontbench.results.result_files import open_result_file
from fontbench.results.shipped import is_shipped
from fontbench.runs.directory import find_run_directory
from fontbench.runs.evaluation import EvaluationPipeline
from fontbench.runs.planning import read_cached_result

RESCORED = "rescored"


def open_store(settings: Settings, size: int) -> GlyphStore:
    """The data set that the user named for a result of this size, prepared if need be."""
    return get_registry().datasets[settings.data_name].load()(replace(settings.data, size=size))


def build_evaluation(
    protocol: ProtocolSummary, settings: Settings, store: GlyphStore | None
) -> EvaluationPipeline:
    """The pipeline that scores the pairs of `protocol`, with the metrics and the device of `settings`."""
    settings = replace(settings, faces=protocol.faces, references=protocol.references)
    evaluation = EvaluationPipeline(settings, find_benchmark(protocol, store))
    if not evaluation.metric_versions:
        raise UserError(f"metrics={settings.metrics} leaves nothing to score")
    return evaluation


def copy_result_file(source: Path, destination: Path) -> None:
    with open_result_file(source) as source_file, open_atomic(destination) as file:
        shutil.copyfileobj(source_file, file)


def rescore_results(
    results: Mapping[Path, Result], settings: Settings, store: GlyphStore | None
) -> dict[Path, Result]:
    """Adds the missing metrics to results of one protocol, and returns them with its controls.

    An own result is updated in place. Any other is copied below `settings.results` first.
    """
    evaluation = build_evaluation(next(iter(results.values())).protocol, settings, store)
    directories = {source: _get_directory(source, result, settings) for source, result in results.items()}
    with ExitStack() as locks:
        for run_directory in {find_run_directory(path) or path for path in directories.values()}:
            locks.enter_context(lock_directory(run_directory, wait=False))
        for source, directory in directories.items():
            check_glyphs(source, results[source])
            if directory != source and not read_cached_result(directory):
                curve_names = (path.name for path in source.glob("*.csv"))
                for name in {GLYPHS, GLYPH_SCORES, *curve_names}:
                    copy_result_file(source / name, directory / name)
                write_record(directory / RESULT, results[source])
        return evaluation.evaluate(dict.fromkeys(directories.values(), _refuse_to_generate))


def _get_directory(source: Path, result: Result, settings: Settings) -> Path:
    if source.is_file() or is_shipped(source):
        return settings.results / RESCORED / f"{source.stem[:60]}-{compute_digest(result.glyphs_sha256)[:8]}"
    return source


def _refuse_to_generate(path: Path) -> MethodInfo:
    raise UserError(f"{path.parent / GLYPH_SCORES} is missing or damaged; repeat the command that scored it")
