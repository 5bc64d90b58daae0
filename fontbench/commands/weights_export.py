"""`fontbench weights export`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench.results.result import WEIGHTS
from fontbench.runs.contamination import TRAINING_DATA
from fontbench.runs.directory import CONFIG, MODEL_CARD, is_exported


@dataclass
class WeightsExportConfig:
    run: str | None = None
    out: Path | None = None
    replace: bool = False


def command(arguments: Sequence[str]) -> None:
    config = compose_config(WeightsExportConfig, parse_overrides(arguments))
    if config.run is None or (directory := config.out) is None:
        raise UserError("name the run directory with run=DIR, and the output directory with out=DIR")
    if directory.exists() and (names := {path.name for path in directory.iterdir()}):
        if not is_exported(directory) or not names <= {WEIGHTS, CONFIG, TRAINING_DATA, MODEL_CARD}:
            raise UserError(f"{directory} holds other files than exported weights; name a new one with out=")
        if not config.replace:
            raise UserError(f"{directory} already holds exported weights; add replace=true to replace them")
    from fontbench.runs.export import export_weights  # imports torch

    export_weights(config.run, directory)
    print(f"Wrote the weights and their {MODEL_CARD} to {directory}")
