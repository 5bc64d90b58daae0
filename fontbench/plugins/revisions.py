"""Tells the code of an entry's declared revision from edited code.

`python -m fontbench.plugins.revisions` declares that the built-in source, as it is now, computes what its
revision numbers stand for. With `--check`, it fails if the source differs from the declared one.
"""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from fontbench.errors import format_truncated_list
from fontbench.files import compute_digest, write_bytes
from fontbench.plugins.entries import GeneratorEntry, MetricEntry
from fontbench.plugins.registry import get_registry
from fontbench.plugins.source import compute_module_digests

type VersionedEntry = GeneratorEntry | MetricEntry

DECLARED_SOURCES_VARIABLE = "FONTBENCH_DECLARED_SOURCES"
_GENERATION_MODULE, _TRAINING_MODULE = "fontbench.inference.generation", "fontbench.runs.training"
_SCORING_MODULE = "fontbench.scoring.evaluator"
# These change neither weights nor glyphs nor scores.
_EXCLUDED = tuple(
    f"fontbench.{name}"
    for name in (
        *("api", "errors", "files", "plugins", "results"),
        *("runs.validation", "runtime.progress", "training.tensorboard"),
    )
)
_EXCLUDED_FOR_GENERATORS = (*_EXCLUDED, "fontbench.scoring")
_EXCLUDED_FOR_METRICS = (
    *_EXCLUDED,
    *(f"fontbench.{name}" for name in ("config", "inference", "methods", "protocol", "runtime")),
)


def compute_code_digest(entry: VersionedEntry) -> str:
    """A short digest of the entry's undeclared source: a plugin's own, and edited built-in modules.

    It is empty for a built-in entry whose source is the declared one.
    """
    undeclared = find_undeclared_sources(entry)
    return compute_digest(undeclared)[:6] if undeclared else ""


def find_undeclared_sources(entry: VersionedEntry) -> dict[str, str]:
    declared = read_declared_sources()
    return {name: digest for name, digest in _digest_sources(entry).items() if declared.get(name) != digest}


def _digest_sources(entry: VersionedEntry) -> dict[str, str]:
    """By module name. The entry's own fields are under its target."""
    roots = [entry.module, entry.config.__module__]
    if isinstance(entry, MetricEntry):
        digests = compute_module_digests([*roots, _SCORING_MODULE], _EXCLUDED_FOR_METRICS)
        fields: list[object] = [entry.higher_is_better, entry.rates_real_glyphs]
    else:
        roots.append(_GENERATION_MODULE if entry.control else _TRAINING_MODULE)
        digests = compute_module_digests(roots, _EXCLUDED_FOR_GENERATORS)
        fields = [entry.content, entry.reads_training_faces, entry.unpaired]
    return digests | {entry.target: compute_digest(fields)[:12]}


def get_declared_sources_path() -> Path:
    return Path(
        os.environ.get(DECLARED_SOURCES_VARIABLE) or Path(__file__).with_name("declared_sources.json")
    )


def read_declared_sources() -> dict[str, str]:
    return json.loads(get_declared_sources_path().read_bytes())


def _digest_builtin_sources() -> dict[str, str]:
    registry = get_registry()
    digests: dict[str, str] = {}
    for entries in (registry.generators, registry.metrics):
        for name in entries.keys() - entries.external_names:
            digests |= _digest_sources(entries[name])
    return digests


def declare_sources() -> None:
    text = json.dumps(_digest_builtin_sources(), indent=1, sort_keys=True)
    write_bytes(get_declared_sources_path(), f"{text}\n".encode())


def main(arguments: Iterable[str]) -> str | None:
    """Returns the error message, if there is one."""
    match list(arguments):
        case []:
            declare_sources()
        case ["--check"]:
            if changed := _digest_builtin_sources().items() ^ read_declared_sources().items():
                return (
                    f"undeclared source changes in {format_truncated_list(sorted(dict(changed)))}; "
                    "raise the revision of each method, metric or recipe whose results change, "
                    "then run `python -m fontbench.plugins.revisions`"
                )
        case _:
            return "usage: python -m fontbench.plugins.revisions [--check]"
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
