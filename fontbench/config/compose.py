"""From a command's arguments to its config: the preset first, then plugins' options, then the user's."""

from collections.abc import Mapping
from dataclasses import field, make_dataclass
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fontbench.config.checks import check_settings
from fontbench.config.generation import get_recipe_options, list_generation_keys
from fontbench.config.neutral import get_neutral_options
from fontbench.config.overrides import apply_overrides, flatten, instantiate_config, set_option
from fontbench.config.presets import DEFAULT_PRESET, read_presets
from fontbench.config.schema import DERIVED_KEYS, GROUPS, RECIPES, Settings
from fontbench.errors import UserError, get_first_line, make_unknown_name_error
from fontbench.plugins.registry import get_registry

TRAINING_KEY_PREFIXES = ("model.", "recipe.", "trainer.images", "trainer.batch", "trainer.precision")
# The warm-up keeps a new network from collapsing, and would make a trained one forget unaligned content.
_INIT_DEFAULTS = {"recipe.warm_up": 0.0}
_HIDDEN_KEYS = (*DERIVED_KEYS, "defaults")


def compose_config[C](cls: type[C], values: Mapping[str, object]) -> C:
    if issubclass(cls, Settings):
        return _compose_settings(cls, dict(values))
    config = OmegaConf.structured(cls)
    apply_overrides(config, values)
    return instantiate_config(config)


def restore_settings(stored: Mapping[str, Any], values: Mapping[str, object]) -> Settings:
    """The settings of a stored run, overridden by `values`. Options added since take their neutral values."""
    options, overrides = dict(stored), dict(values)
    choices = _pop_group_choices(options) | _pop_group_choices(overrides)
    config, registry = _compose_groups(Settings, choices), get_registry()
    current_keys = flatten(config)
    neutral = get_neutral_options(
        Settings(model=registry.generators[choices["model"]].config(), recipe=RECIPES[choices["recipe"]])
    )
    added = {
        key: value
        for key, value in neutral.items()
        if key.startswith(TRAINING_KEY_PREFIXES) and key not in DERIVED_KEYS
    }
    for key, value in (added | {"model_revision": 1, "recipe.revision": 1} | options).items():
        if key not in current_keys:
            raise UserError(
                f"the run has the option {key}, which the installed code lacks; restore that code"
            )
        try:
            set_option(config, key, value)
        except OmegaConfBaseException as error:
            raise UserError(
                f"the run's stored {key}={value} has the wrong type: {get_first_line(error)}"
            ) from None
    apply_overrides(config, overrides, _HIDDEN_KEYS)
    return _instantiate_settings(Settings, config)


def _compose_settings(cls: type, values: dict[str, object]) -> Any:
    choices = _pop_group_choices(values)
    config = _compose_groups(cls, choices)
    if derived := values.keys() & DERIVED_KEYS:
        raise UserError(f"{min(derived)} is derived from the other options and cannot be set")
    defaults = flatten(config)
    apply_overrides(config, values, _HIDDEN_KEYS)
    generation_keys = []
    if "model" in choices:
        entry = get_registry().generators[choices["model"]]
        config.model_revision = entry.revision
        generation_keys, options = list_generation_keys(entry), get_recipe_options(entry, config.recipe)
        options |= _INIT_DEFAULTS if config.init else {}
        defaults |= options
        for key in options.keys() - values.keys():
            set_option(config, key, defaults[key])
    changes = [
        f"{key}={value}"
        for key, value in flatten(config).items()
        if key in values and key.startswith(TRAINING_KEY_PREFIXES) and value != defaults[key]
        if key not in generation_keys
    ]
    set_option(config, "changes", changes)
    return _instantiate_settings(cls, config)


def _pop_group_choices(values: dict[str, Any]) -> dict[str, str]:
    return {group: str(values.pop(group)) for group in GROUPS if group in values}


def _compose_groups(cls: type, choices: Mapping[str, str]) -> DictConfig:
    """The dataclass `cls`, with the options of the chosen preset, model, data set and recipe."""
    from hydra import compose, initialize_config_module  # slow to import, and `report` does not need it
    from hydra.core.config_store import ConfigStore

    store, registry = ConfigStore.instance(), get_registry()
    available: dict[str, Mapping[str, Any]] = {
        "preset": read_presets(),
        "model": registry.generators,
        "data": registry.datasets,
        "recipe": RECIPES,
    }
    for group, name in choices.items():
        if name not in available[group]:
            if "," in name:
                raise UserError(f"{group}={name} is a sweep; add -m")
            raise make_unknown_name_error(group, name, available[group])
    for group in ("model", "data"):
        for name in [choices[group]] if group in choices else available[group]:
            node = {f"{group}_name": name, group: available[group][name].config}
            store.store(name, node, group, package="_global_")
    for name, recipe in RECIPES.items():
        store.store(name, recipe, "recipe")

    defaults = [
        "_self_",
        {"model": None},
        {"data": "starter"},
        {"recipe": "short"},
        {"preset": DEFAULT_PRESET},
    ]
    root_class = make_dataclass("Root", [("defaults", list[Any], field(default_factory=list))], bases=(cls,))
    metric_configs = {name: entry.config() for name, entry in registry.metrics.items()}
    preset = choices.get("preset", DEFAULT_PRESET)
    store.store("fontbench_root", root_class(defaults=defaults, metric=metric_configs, preset=preset))
    with initialize_config_module("fontbench.config", version_base="1.3"):
        return compose("fontbench_root", [f"{group}={name}" for group, name in choices.items()])


def _instantiate_settings(cls: type, config: DictConfig) -> Any:
    fields = vars(instantiate_config(config))
    del fields["defaults"]
    settings = cls(**fields)
    check_settings(settings)
    return settings
