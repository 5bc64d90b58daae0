"""Opens a finished run: its settings, and its data as it was."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fontbench.config.compose import compose_config, restore_settings
from fontbench.config.generation import get_generation_defaults
from fontbench.config.overrides import parse_changes
from fontbench.config.schema import DERIVED_KEYS, RECIPES, Settings
from fontbench.errors import UserError
from fontbench.files import read_record
from fontbench.plugins.registry import get_registry
from fontbench.protocol.benchmark import Benchmark
from fontbench.protocol.definition import Protocol
from fontbench.results.result import WEIGHTS, read_result
from fontbench.runs.config_file import read_config
from fontbench.runs.data import open_benchmark
from fontbench.runs.directory import (
    CONFIG,
    CONTROLS,
    PROTOCOL,
    find_run_directory,
    find_shipped_weights,
    get_weights_name,
    is_exported,
    resolve_run_path,
)
from fontbench.runs.identity import add_code_label, find_code_mismatch

_MACHINE_KEY_PREFIXES = ("trainer.device", "trainer.compile", "data.mirror")


class StoredRun(NamedTuple):
    directory: Path
    settings: Settings
    benchmark: Benchmark


def load_run(source: str | Path, values: Mapping[str, str]) -> StoredRun:
    """`source` is a shipped name, or the directory of a run, of one of its results or of exported weights.

    `values` override the stored options. Exported weights open under the protocol that `values` select.
    """
    path = resolve_run_path(source)
    if not path.is_dir() or (run_directory := find_run_directory(path)) is None:
        raise UserError(
            f"{path} is not a run directory, as it has no {CONFIG}; name one that `fontbench run` printed, "
            f"or shipped weights ({', '.join(find_shipped_weights())})"
        )
    if is_exported(run_directory):
        settings = _load_exported_settings(run_directory, values)
        _check_code(run_directory, settings)
        return StoredRun(run_directory, settings, open_benchmark(settings))
    if keys := values.keys() & {"preset", "scored"}:
        raise UserError(
            f"a run keeps its protocol, so it takes no {min(keys)}=; `fontbench weights export` makes "
            "weights that any protocol can score"
        )
    settings = _load_settings(run_directory, path, values)
    _check_code(run_directory, settings)
    benchmark = open_benchmark(settings)
    stored_protocol = read_record(run_directory / PROTOCOL, Protocol)
    if benchmark.protocol.id != stored_protocol.id:
        difference = stored_protocol.describe_differences(benchmark.protocol)
        raise UserError(
            f"the data set has changed since this run, in {difference}; restore it, or train a new run"
        )
    return StoredRun(run_directory, settings, benchmark)


def _load_settings(run_directory: Path, result_directory: Path, values: Mapping[str, str]) -> Settings:
    metrics = get_registry().metrics
    # Options of the earlier machine, of uninstalled metrics and of a replaced data set no longer apply.
    obsolete_prefixes = (*_MACHINE_KEY_PREFIXES, *(("data.",) if "data" in values else ()))
    stored = {
        key: value
        for key, value in read_config(run_directory).items()
        if not key.startswith(obsolete_prefixes)
        and (not key.startswith("metric.") or key.split(".")[1] in metrics)
    }
    if stored.get("metrics") == "none":
        del stored["metrics"]
    if result := read_result(result_directory):
        stored |= {"faces": result.protocol.faces, "references": result.protocol.references}
    # A run that was copied alone keeps its controls inside, and nothing is written beside it.
    has_sibling_controls = (run_directory.parent / CONTROLS).is_dir()
    stored["results"] = str(run_directory.parent if has_sibling_controls else run_directory)
    defaults = _check_generation_keys(restore_settings(stored, {}), values)
    if result:  # the config has the generation options of the latest `fontbench run`, not of this result
        stored |= {key: value for key, value in defaults.items() if key in stored}
        changes = parse_changes(result.method_info.variant)
        values = {key: value for key, value in changes.items() if key in defaults} | dict(values)
    return restore_settings(stored, values)


def _check_generation_keys(settings: Settings, values: Mapping[str, str]) -> dict[str, object]:
    """Refuses the model's options that would need training. Returns the defaults of the others."""
    defaults = get_generation_defaults(settings)
    for key in values:
        if key.startswith("model.") and key not in defaults:
            raise UserError(
                f"{key} is not a generation option of {settings.model_name}, so it needs a new "
                f"`fontbench run`; these do not: {', '.join(defaults)}"
            )
    return defaults


def load_training_settings(directory: Path, values: Mapping[str, str]) -> Settings:
    """The stored options that shaped the weights, whether or not their data and metrics are at hand."""
    stored = {
        key: value
        for key, value in read_config(directory).items()
        if key in ("model", "recipe", "seed", *DERIVED_KEYS) or key.startswith(("model.", "recipe."))
    }
    settings = restore_settings(stored, {})
    return restore_settings(stored | _check_generation_keys(settings, values), values)


def _load_exported_settings(directory: Path, values: Mapping[str, str]) -> Settings:
    model_values = {key: value for key, value in values.items() if key.startswith("model.")}
    trained = load_training_settings(directory, model_values)
    settings = compose_config(Settings, {key: values[key] for key in values if key not in model_values})
    # Shipped weights work offline, so a method that always tunes itself does so without a pretrained loss.
    tunes_itself = get_registry().generators[trained.model_name].tuning_option is not None
    pretrained = trained.recipe.pretrained and settings.recipe.pretrained and not tunes_itself
    return add_code_label(
        replace(
            settings,
            model_name=trained.model_name,
            model_revision=trained.model_revision,
            model=trained.model,
            recipe=replace(trained.recipe, pretrained=pretrained),
            seed=trained.seed,
            changes=[f"weights={get_weights_name(directory)}"],
        )
    )


def _check_code(run_directory: Path, settings: Settings) -> None:
    """Refuses a run from a later revision, and an unfinished one that the installed code cannot resume."""
    entry = get_registry().generators[settings.model_name]
    stored = settings.model_revision, settings.recipe.revision
    installed = entry.revision, RECIPES[settings.recipe.name].revision
    if stored[0] > installed[0] or stored[1] > installed[1]:
        raise UserError(
            f"{run_directory} is from a later revision of {entry.name} or its recipe; upgrade to open it"
        )
    if (run_directory / WEIGHTS).is_file() or (stored == installed and not find_code_mismatch(settings)):
        return
    from fontbench.methods import TrainableGenerator  # imports torch

    if issubclass(entry.load(), TrainableGenerator):
        raise UserError(
            f"{run_directory} has not finished training, and only the code that started it can resume it; "
            "restore that code, or repeat its `fontbench run` to train a new run from the start"
        )
