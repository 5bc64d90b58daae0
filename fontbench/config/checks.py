"""Validates the ranges and choices of options."""

from collections.abc import Collection
from math import inf
from operator import attrgetter

from fontbench.config.overrides import parse_list
from fontbench.config.schema import Settings
from fontbench.errors import UserError, make_unknown_name_error
from fontbench.glyphs.store import SIZES
from fontbench.plugins import MetricEntry
from fontbench.plugins.registry import get_registry

RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("seed", "generation.seed"), (0, 2**32 - 1)),
    "scored": (1, inf),
    "references": (1, inf),
    "data.size": (SIZES[0], SIZES[-1]),
    "trainer.images": (1, inf),
    "trainer.devices": (1, 64),
    **dict.fromkeys(("slurm.minutes", "slurm.cpus", "slurm.memory_gb", "slurm.at_once"), (1, inf)),
    "trainer.batch": (2, 4096),
    "trainer.accumulate": (1, 2048),
    "generation.tuning_steps": (0, inf),
    "generation.tuning_rate": (0, 1),
    "trainer.checkpoint_seconds": (0, inf),
    **dict.fromkeys(("recipe.side_share", "recipe.perceptual_fraction"), (0.001, 1)),
    "trainer.previews": (0, 10_000),
    **dict.fromkeys(("recipe.warm_up", "recipe.aligned", "recipe.made_up"), (0, 1)),
    **dict.fromkeys(("recipe.adversarial_start", "recipe.average_decay"), (0, 1)),
    **dict.fromkeys(("recipe.pixel", "recipe.perceptual", "recipe.adversarial", "recipe.rate"), (0, inf)),
}
CHOICES = {
    "faces": ("test", "validation"),
    "launcher": ("local", "slurm"),
    "slurm.executor": ("slurm", "local"),
    "trainer.precision": ("auto", "float32", "bfloat16"),
    "recipe.optimiser": ("muon", "adam", "published"),
    "recipe.schedule": ("linear", "published"),
    "recipe.content": ("centre_line", "drawn"),
}


def check_settings(settings: Settings) -> None:
    for key, (minimum, maximum) in RANGES.items():
        if (value := attrgetter(key)(settings)) is not None and not minimum <= value <= maximum:
            allowed = f"{minimum} or more" if maximum == inf else f"from {minimum} to {maximum}"
            raise UserError(f"{key}={value} is out of range; it must be {allowed}")
    for key, choices in CHOICES.items():
        check_choice(key, attrgetter(key)(settings), choices)
    select_metrics(settings)


def check_choice(key: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise UserError(f"{key}={value} is invalid; choose from: {', '.join(choices)}")


def select_metrics(settings: Settings) -> list[MetricEntry]:
    entries, names = get_registry().metrics, parse_list(settings.metrics)
    choices = [*dict.fromkeys(group for entry in entries.values() for group in entry.groups), *entries]
    for name in names:
        if name not in choices and name != "none":  # not offered, as only `run` accepts it
            raise make_unknown_name_error("metric", name, choices)
    return [entry for entry in entries.values() if {entry.name, *entry.groups} & set(names)]
