"""`config=FILE`: options from YAML, written by the user or stored by a run."""

import logging
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from fontbench.config.schema import DERIVED_KEYS, GROUPS, RECIPES
from fontbench.errors import UserError
from fontbench.files import read_text
from fontbench.plugins.registry import get_registry

log = logging.getLogger(__name__)
MAX_FILE_BYTES, MAX_OPTION_COUNT = 1_000_000, 10_000  # YAML aliases can multiply a small file's options


def read_options_file(path: Path) -> dict[str, str]:
    """Keys may be nested or dotted. Values stay text, as on the command line, so `5E38` is no number."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} has more than {MAX_FILE_BYTES:,} bytes, the limit for a file of options")
    try:
        tree = yaml.load(read_text(path), yaml.BaseLoader) or {}
        groups = {  # Hydra's defaults list, as in `- override /data: open`
            key.split()[-1].lstrip("/"): name
            for item in tree.pop("defaults", [])
            if item != "_self_"
            for key, name in item.items()
        }
        if len(leaves := list(islice(iterate_leaves(tree), MAX_OPTION_COUNT + 1))) > MAX_OPTION_COUNT:
            raise UserError(f"{path} has more than {MAX_OPTION_COUNT:,} options, the limit")
        options = format_options(groups | {key: value for key, value in leaves if value != {}})
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}, line {line}, is not valid YAML: {error.problem}") from None
    except yaml.YAMLError, AttributeError, IndexError, TypeError, RecursionError:
        raise UserError(f"{path} must hold options as `key: value`, such as `seed: 1`") from None
    if not {"format", "changes"} <= options.keys():
        return options
    _warn_of_other_revisions(path, options)
    return {key: value for key, value in options.items() if key not in ("format", "checksum", *DERIVED_KEYS)}


def _warn_of_other_revisions(path: Path, stored: Mapping[str, str]) -> None:
    entry, recipe = (
        get_registry().generators.get(stored.get("model", "")),
        RECIPES.get(stored.get("recipe", "")),
    )
    revisions = stored.get("model_revision", "1"), stored.get("recipe.revision", "1")
    if entry and recipe and revisions != (str(entry.revision), str(recipe.revision)):
        log.warning(
            "%s is from another revision of %s or its recipe, so results will differ", path, entry.name
        )


def iterate_leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from iterate_leaves(value, f"{prefix}{key}.")
        else:  # an empty section too, or aliases could nest any number of them without reaching the limit
            yield f"{prefix}{key}", value


def format_options(options: Mapping[str, object]) -> dict[str, str]:
    """Each value as the command line takes it."""
    return {key: format_value(value) for key, value in options.items()}


def format_value(value: object) -> str:
    if isinstance(value, list | tuple):
        if any(isinstance(item, list | tuple | Mapping) for item in value):
            raise TypeError("a list option holds only scalars")
        return f"[{','.join(map(str, value))}]"
    return "null" if value is None or value == "~" else str(value)


def merge_options(base: Mapping[str, str], overrides: Mapping[str, str]) -> dict[str, str]:
    """Choosing another model, data set or recipe drops the options that `base` has for its own."""
    replaced = tuple(
        f"{name}." for name in GROUPS if name in base and overrides.get(name, base[name]) != base[name]
    )
    return {key: value for key, value in base.items() if not key.startswith(replaced)} | dict(overrides)
