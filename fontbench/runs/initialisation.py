"""`init=`: the weights that a run starts from, and the options that it inherits from them."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from fontbench.config.compose import compose_config
from fontbench.config.options_file import format_options, merge_options
from fontbench.config.overrides import flatten
from fontbench.config.schema import DERIVED_KEYS, Settings
from fontbench.errors import UserError
from fontbench.files import compute_file_digest
from fontbench.plugins.registry import get_registry
from fontbench.results.result import WEIGHTS
from fontbench.runs.config_file import read_config
from fontbench.runs.contamination import (
    UNKNOWN_TRAINING_SET,
    TrainingSet,
    describe_training_set,
    read_training_sets,
)
from fontbench.runs.directory import (
    CONFIG,
    find_shipped_weights,
    get_weights_name,
    is_exported,
    resolve_run_path,
)
from fontbench.runs.loading import load_run, load_training_settings

_CONTINUED_KEYS = (
    *("preset", "data", "recipe", "seed", "scored", "faces", "metrics"),
    *("trainer.images", "trainer.batch", "trainer.precision"),
)


def compose_run(values: Mapping[str, str]) -> Settings:
    """The settings of `fontbench run` with these options."""
    source = values.get("init", "null")
    path = None if source == "null" else find_init_file(source)
    if directory := path and _find_source_run(path):
        values = merge_options(_list_inherited_options(directory, "preset" not in values), values)
    if "model" not in values:
        raise UserError(f"name a model with model=; choose from: {', '.join(get_registry().generators)}")
    settings = compose_config(Settings, values)
    if path is None:
        return settings
    label = get_weights_name(directory) if directory else path.name
    return replace(
        settings,
        init=source if source in find_shipped_weights() and not Path(source).exists() else str(path),
        init_label=label,
        init_digest=compute_file_digest(path)[:12],
    )


def find_init_file(source: str) -> Path:
    path = resolve_run_path(source)
    if not source or not path.exists():
        raise UserError(
            f"init={source} does not exist; name a run directory, a safetensors file "
            f"or shipped weights ({', '.join(find_shipped_weights())})"
        )
    if path.is_dir() and not (path := path / WEIGHTS).is_file():
        raise UserError(f"init={source} has no {WEIGHTS}; name a run that has finished training")
    return path


def list_inherited_training_sets(settings: Settings) -> list[TrainingSet]:
    if settings.init is None:
        return []
    if (directory := _find_source_run(find_init_file(settings.init))) is None:
        return [UNKNOWN_TRAINING_SET]
    return read_training_sets(directory) or [describe_training_set(load_run(directory, {}).benchmark)]


def _find_source_run(path: Path) -> Path | None:
    return path.parent if path.name == WEIGHTS and (path.parent / CONFIG).is_file() else None


def _list_inherited_options(directory: Path, keeps_preset: bool) -> dict[str, str]:
    """The model and its options. A run that is continued under its own preset passes on the rest too."""
    trained = load_training_settings(directory, {})
    options = {"model": trained.model_name} | flatten({"model": asdict(trained.model)})
    if keeps_preset and not is_exported(directory):
        options |= {
            key: value
            for key, value in read_config(directory).items()
            if key in _CONTINUED_KEYS or key.startswith(("data.", "recipe."))
            if key not in ("recipe.warm_up", *DERIVED_KEYS)
        }
    return format_options(options)
