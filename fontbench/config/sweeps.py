"""A sweep's syntax, after Hydra: `a,b`, `[a,b],[c]`, `choice(a,b)` and `range(start,stop,step)`."""

import re
from collections.abc import Mapping
from dataclasses import fields
from itertools import islice, product
from math import prod

from fontbench.config.overrides import unquote
from fontbench.errors import UserError
from fontbench.plugins.registry import get_registry

MAX_JOBS = 1000
# Text options in which commas separate the items of one value.
_COMMA_SEPARATED_KEYS = ("metrics", "data.chars", "data.unseen", "slurm.partition", "slurm.constraint")
_ITEM = re.compile(r"""\s*(\[[^\]]*\]|'[^']*'|"[^"]*"|[^,]+?)\s*(?:,|$)""")
_RANGE = re.compile(r"range\([-+\d\s.,eE]*\)")


def expand_sweep(values: Mapping[str, str], *, is_multirun: bool) -> dict[str, dict[str, str]]:
    """The options of each job, by the swept ones as `key=value`. A single job's name is empty.

    `values` still have their quotes. A range is swept even without `is_multirun`.
    """
    axes = {}
    for key, value in values.items():
        if _RANGE.fullmatch(value):
            axes[key] = _expand_range(key, value)
        elif is_multirun and (items := _split_choices(key, value, values)) is not None:
            axes[key] = items
    if not 0 < (job_count := prod(map(len, axes.values()))) <= MAX_JOBS:
        raise UserError(
            f"this sweep has {'too many' if job_count else 'no'} jobs; it may have 1 to {MAX_JOBS:,}"
        )
    shared = {key: unquote(value) for key, value in values.items()}
    combinations = (dict(zip(axes, items, strict=True)) for items in product(*axes.values()))
    return {" ".join(map("=".join, swept.items())): shared | swept for swept in combinations}


def _expand_range(key: str, value: str) -> list[str]:
    from hydra.core.override_parser.overrides_parser import OverridesParser  # slow to import
    from hydra.errors import HydraException

    try:
        override = OverridesParser.create().parse_override(f"key={value}")
        return list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    except HydraException, ValueError:
        raise UserError(f"{key}={value} is invalid; write range(stop) or range(start,stop,step)") from None


def _split_choices(key: str, value: str, values: Mapping[str, str]) -> list[str] | None:
    """None if `value` is one value."""
    if choice := re.fullmatch(r"choice\((.*)\)", value):
        return list(map(unquote, _ITEM.findall(choice[1])))
    items = _ITEM.findall(value)
    if "," not in value or items == [value]:
        return None
    if _takes_list(key, values) and not all(item.startswith(("[", "'", '"')) for item in items):
        return None
    return list(map(unquote, items))


def _takes_list(key: str, values: Mapping[str, str]) -> bool:
    """Whether a named model, or any data set or metric, has a list under this key."""
    registry, (section, _, name) = get_registry(), key.rpartition(".")
    models = re.findall(r"[\w-]+", values.get("model", "")) or registry.generators  # `evaluate` names none
    configs = {
        "model": [entry.config for entry in registry.generators.values() if entry.name in models],
        "data": [entry.config for entry in registry.datasets.values()],
        **{f"metric.{entry.name}": [entry.config] for entry in registry.metrics.values()},
    }
    return key in _COMMA_SEPARATED_KEYS or any(
        option.name == name and re.search(r"\b(list|tuple)\b", str(option.type), re.IGNORECASE)
        for config in configs.get(section, ())
        for option in fields(config)
    )
