"""`config.yaml`: a run's resolved options, under the keys that the command line uses."""

import re
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import yaml

from fontbench.config.compose import TRAINING_KEY_PREFIXES
from fontbench.config.overrides import flatten
from fontbench.config.schema import DERIVED_KEYS, GROUPS, Settings
from fontbench.errors import UserError
from fontbench.files import check_format_version, compute_digest, read_record, read_text, write_bytes
from fontbench.protocol.definition import Protocol
from fontbench.runs.directory import CONFIG, PROTOCOL

CONFIG_FORMAT = 2
_IDENTITY_KEYS = ("preset", "model", "model_revision", "recipe", "seed", "changes")
_INIT_KEYS = ("init_label", "init_digest")


def write_config(run_directory: Path, settings: Settings) -> None:
    private_keys = {
        f"data.{field.name}" for field in fields(settings.data) if not field.metadata.get("stored", True)
    }
    stored = {"format": CONFIG_FORMAT} | {
        key: value
        for key, value in _list_options(settings).items()
        if key not in ("results", "launcher", *private_keys) and not key.startswith("slurm.")
    }
    stored["checksum"] = _compute_checksum(yaml.safe_load(_dump_yaml(stored)))
    write_bytes(run_directory / CONFIG, _dump_yaml(stored).encode())


def format_config(settings: Settings) -> str:
    """Every option that can be set, as YAML that `config=` reads."""
    return _dump_yaml(
        {key: value for key, value in _list_options(settings).items() if key not in DERIVED_KEYS}
    )


def _list_options(settings: Settings) -> dict[str, Any]:
    sections = {field.name for field in fields(Settings)}
    options = flatten({key: value for key, value in asdict(settings).items() if key in sections})
    choices = settings.preset, settings.model_name, settings.data_name, settings.recipe.name
    return dict(zip(GROUPS, choices, strict=True)) | {
        key: str(value) if isinstance(value, Path) else value
        for key, value in options.items()
        if key not in ("model_name", "data_name", "recipe.name")
    }


def _dump_yaml(stored: Mapping[str, Any]) -> str:
    return yaml.safe_dump(stored, allow_unicode=True, sort_keys=False)


def read_config(run_directory: Path) -> dict[str, Any]:
    """The stored options. Those that identify the run must be the ones that it was trained with."""
    path = run_directory / CONFIG
    try:
        stored = {str(key): value for key, value in yaml.safe_load(read_text(path)).items()}
        check_format_version(path, version := stored.pop("format"), CONFIG_FORMAT)
        stored["changes"] = [str(change) for change in stored["changes"]]
        stored |= {group: str(stored[group]) for group in GROUPS}
        if version == 1:
            is_unedited = _matches_directory_name(stored, run_directory)
            _resolve_data_files(stored, run_directory)
        else:
            is_unedited = stored.pop("checksum") == _compute_checksum(stored)
    except yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError:
        raise UserError(
            f"{path} is damaged; restore it, or repeat the `fontbench run` that made it"
        ) from None
    if not is_unedited:
        raise UserError(
            f"{path} was edited, and no longer describes how this run was trained; "
            "undo the edit, and give other options to `fontbench run`"
        )
    return stored


def _get_training_options(stored: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in stored.items() if key.startswith(TRAINING_KEY_PREFIXES)}


def _compute_checksum(stored: Mapping[str, Any]) -> str:
    keys = [*_IDENTITY_KEYS, *(_INIT_KEYS if stored.get("init_digest") else ())]
    return compute_digest(_get_training_options(stored), [str(stored[key]) for key in keys])[:12]


def _matches_directory_name(stored: Mapping[str, Any], run_directory: Path) -> bool:
    """Format 1 has no checksum, but the directory's name, unless it was changed, ends in a hash."""
    if not (match := re.fullmatch(r".+-(\w+)-seed(\d+)-([0-9a-f]{8})", run_directory.name)):
        return True
    options = _get_training_options(stored) | {"recipe.name": stored["recipe"]}
    digest = compute_digest(options, read_record(run_directory / PROTOCOL, Protocol).id, *stored["changes"])
    return match.groups() == (stored["preset"], str(stored["seed"]), digest[:8])


def _resolve_data_files(stored: dict[str, Any], run_directory: Path) -> None:
    """Format 1 stored file names as typed, by default in the parent of the results directory."""
    for key, value in stored.items():
        if key.startswith("data.") and isinstance(value, str) and not Path(value).is_file():
            path = run_directory.parent.parent / value
            stored[key] = str(path) if path.is_file() else value
