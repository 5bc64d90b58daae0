"""Generation options: those that change the glyphs but not the weights, and so never retrain a run."""

from dataclasses import asdict, replace
from operator import attrgetter
from typing import Any

from fontbench.config.options_file import format_value
from fontbench.config.overrides import parse_changes
from fontbench.config.schema import GenerationConfig, Settings
from fontbench.plugins import GeneratorEntry
from fontbench.plugins.registry import get_registry


def get_recipe_options(entry: GeneratorEntry, recipe: Any) -> dict[str, object]:
    """The options whose defaults the entry replaces under `recipe`, by dotted key."""
    options = {**(entry.short if recipe.name == "short" else {}), **(entry.narrow if recipe.narrow else {})}
    optimiser = {"recipe.optimiser": "published", "recipe.rate": None} if entry.own_optimiser else {}
    return {f"model.{name}": value for name, value in options.items()} | optimiser


def list_generation_keys(entry: GeneratorEntry) -> list[str]:
    shared_keys = [f"generation.{name}" for name in asdict(GenerationConfig())]
    return [*(f"model.{name}" for name in entry.generation_options), *shared_keys]


def get_generation_defaults(settings: Settings) -> dict[str, object]:
    entry = get_registry().generators[settings.model_name]
    defaults, recipe_options = Settings(model=entry.config()), get_recipe_options(entry, settings.recipe)
    return {key: recipe_options.get(key, attrgetter(key)(defaults)) for key in list_generation_keys(entry)}


def list_generation_changes(settings: Settings) -> list[str]:
    """Each generation option that is not at its default, as `key=value`. They label a result's row."""
    # A run that is older than the option's declaration has it among its training changes.
    trained_values = parse_changes(settings.changes)
    changes = []
    for key, default in get_generation_defaults(settings).items():
        text = format_value(value := attrgetter(key)(settings))
        if key in trained_values:
            is_changed = trained_values[key] not in (text, str(value))
        else:
            is_changed = value != default and text != format_value(default)
        changes += [f"{key}={text}"] * is_changed
    return changes


def resolve_tuning(entry: GeneratorEntry, config: Any, generation: GenerationConfig) -> tuple[Any, int]:
    """The model's config and the steps of shared tuning. A method's own tuning takes the shared option."""
    if generation.tuning_steps is not None and entry.tuning_option in entry.generation_options:
        return replace(config, **{str(entry.tuning_option): generation.tuning_steps}), 0
    return config, generation.tuning_steps or 0
