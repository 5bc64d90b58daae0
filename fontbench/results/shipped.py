"""Shipped results: those in the `results` directory of an installed plugin's package."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

import msgspec

from fontbench.plugins.hooks import PROJECT
from fontbench.results.grouping import get_row_key
from fontbench.results.result import Result, find_results

SHIPPED_LABEL, SUPERSEDED_LABEL = "shipped", "superseded"


@cache
def find_shipped_directories() -> tuple[Path, ...]:
    specs = (find_spec(point.module) for point in entry_points(group=PROJECT) if "." not in point.module)
    packages = (location for spec in specs if spec for location in spec.submodule_search_locations or ())
    return tuple(sorted(path for package in packages if (path := Path(package, "results")).is_dir()))


def is_shipped(path: Path) -> bool:
    return any(map(path.is_relative_to, find_shipped_directories()))


def find_shipped_results(user_results: Mapping[Path, Result]) -> dict[Path, Result]:
    """A shipped row keeps all its seeds, unless `user_results` has a copy of every one."""

    def get_key(result: Result) -> tuple[object, ...]:
        return result.protocol.id, result.method_info.preset, get_row_key(result.method_info)

    results = {
        path: result for root in find_shipped_directories() for path, result in find_results(root).items()
    }
    included_keys = {get_key(result) for result in results.values() if result not in user_results.values()}
    return {
        path: _add_labels(result, any(is_newer_revision(other, result) for other in results.values()))
        for path, result in results.items()
        if get_key(result) in included_keys
    }


def is_newer_revision(new: Result, old: Result) -> bool:
    """Whether `new` is the job of `old`, with any seed, at a later model or recipe revision."""
    differences = (
        new.method_info.model_revision - old.method_info.model_revision,
        new.method_info.recipe_revision - old.method_info.recipe_revision,
    )
    return min(differences) >= 0 and any(differences) and _get_job_key(new) == _get_job_key(old)


def _get_job_key(result: Result) -> tuple[object, ...]:
    info = result.method_info
    return result.protocol.id, result.protocol.faces, info.model, info.preset, info.recipe, info.variant


def _add_labels(result: Result, is_superseded: bool) -> Result:
    """Keeps a shipped run out of the user's rows: it comes from other code and hardware."""
    if (method_info := result.method_info).kind == "control":
        return result
    changes = (*method_info.changes, *[SUPERSEDED_LABEL] * is_superseded, SHIPPED_LABEL)
    method_info = msgspec.structs.replace(method_info, changes=changes)
    return msgspec.structs.replace(result, method_info=method_info)
