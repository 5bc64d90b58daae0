"""`fontbench score`."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from fontbench.commands.report import print_report
from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.errors import UserError, format_truncated_list
from fontbench.files import compute_file_digest, lock_directory, open_atomic, write_bytes, write_record
from fontbench.glyphs.image_files import BACKGROUNDS
from fontbench.results.glyph_archive import GLYPHS, write_glyphs
from fontbench.results.result import RESULT, SAMPLE_GRID, MethodInfo, read_result
from fontbench.runs.data import open_benchmark
from fontbench.runs.directory import get_external_directory
from fontbench.runs.evaluation import EvaluationPipeline
from fontbench.runs.prediction_directory import PredictionDirectory

log = logging.getLogger(__name__)
MAX_NAME_LENGTH, MAX_MISSING_IN_MESSAGE = 80, 8
DECLARATIONS = ("shots", "test_time_tuning", "reads_training_faces", "outside_data", "parameters")


@dataclass
class ScoreConfig(Settings):
    predictions: Path | None = None
    name: str | None = None
    paper: str | None = None
    replace: bool = False
    # The fields of MethodInfo that the author declares.
    shots: int | None = None
    test_time_tuning: bool | None = None
    reads_training_faces: bool | None = None
    outside_data: str | None = None
    parameters: int | None = None


def command(arguments: Sequence[str]) -> None:
    config = compose_config(ScoreConfig, parse_overrides(arguments))
    check_choice("paper", config.paper, BACKGROUNDS)
    if config.predictions is None or not config.name or len(config.name) > MAX_NAME_LENGTH:
        raise UserError(f"give predictions=DIR, and name=NAME of at most {MAX_NAME_LENGTH} characters")
    benchmark = open_benchmark(config)
    evaluation = EvaluationPipeline(config, benchmark)
    if not evaluation.metric_versions:
        raise UserError("metrics=none leaves nothing to score")
    declarations = _read_declarations(config, evaluation.benchmark.protocol.references)
    predictions = PredictionDirectory(
        config.predictions, evaluation.tasks, benchmark.protocol.size, config.paper
    )
    run_directory = get_external_directory(config.results, config.name, config.seed, benchmark.protocol)
    result_directory = evaluation.get_result_directory(run_directory)
    _check_complete(predictions, result_directory / "missing.txt")

    with TemporaryDirectory() as temporary_directory:
        write_glyphs(staged := Path(temporary_directory, GLYPHS), predictions.read_glyphs())
        method_info = MethodInfo(
            model=config.name,
            kind="outside",
            seed=config.seed,
            resized=predictions.describe_resizing(),
            **declarations,
        )

        def copy_predictions(path: Path) -> MethodInfo:
            with open_atomic(path) as file, staged.open("rb") as source:
                shutil.copyfileobj(source, file)
            return method_info

        with lock_directory(run_directory, wait=False):
            cached = read_result(result_directory)
            changed = cached is not None and cached.glyphs_sha256 != compute_file_digest(staged)
            if changed and not config.replace:
                raise UserError(
                    f"{config.name} already has a result, from other images; "
                    "add replace=true, or change name= or seed="
                )
            if cached is not None and not changed:  # earlier declarations stay, unless they are given again
                method_info = msgspec.structs.replace(cached.method_info, **declarations)
                write_record(
                    result_directory / RESULT, msgspec.structs.replace(cached, method_info=method_info)
                )
            results = evaluation.evaluate({result_directory: copy_predictions}, regenerate=changed)
    if method_info.resized:
        log.info("Resized %s", method_info.resized)
    log.info("Sample sheet: %s", result_directory / SAMPLE_GRID)
    print_report(results)


def _read_declarations(config: ScoreConfig, reference_count: int) -> dict[str, Any]:
    """The declarations that were given, as values of MethodInfo."""
    if not 0 <= (config.shots or 0) <= reference_count:
        raise UserError(f"shots={config.shots} is out of range; it must be from 0 to {reference_count}")
    if (config.parameters or 0) < 0:
        raise UserError(f"parameters={config.parameters} is out of range; it must be 0 or more")
    declarations = {name: value for name in DECLARATIONS if (value := getattr(config, name)) is not None}
    if (outside_data := config.outside_data or "").lower() in ("none", "false", "no"):
        declarations["outside_data"] = ""
    elif len(outside_data) > MAX_NAME_LENGTH:
        raise UserError(f"outside_data= must be none, or a name of at most {MAX_NAME_LENGTH} characters")
    return declarations


def _check_complete(predictions: PredictionDirectory, list_path: Path) -> None:
    list_path.unlink(missing_ok=True)
    if missing := predictions.list_missing_files():
        pair_count, suffix = sum(len(task.characters) for task in predictions.tasks), ""
        if len(missing) > MAX_MISSING_IN_MESSAGE:
            write_bytes(list_path, "".join(f"{name}\n" for name in missing).encode())
            suffix = f" (all are listed in {list_path})"
        raise UserError(
            f"not scored: {len(missing):,} of {pair_count:,} glyphs are missing: "
            f"{format_truncated_list(missing, MAX_MISSING_IN_MESSAGE)}{suffix}; add them and run again"
        )
