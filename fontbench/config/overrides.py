"""`key=value` arguments, applied to a typed config so that users never need inner quotes."""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fontbench.config.options_file import iterate_leaves, merge_options, read_options_file
from fontbench.errors import UserError, get_first_line, make_unknown_name_error

_CONFIG_FLAGS = {
    **dict.fromkeys(("--config-name", "-cn"), "config"),
    **dict.fromkeys(("--config-path", "-cp", "--config-dir", "-cd"), "--config-path"),
}
_YAML_SUFFIXES = (".yaml", ".yml")


def parse_overrides(arguments: Iterable[str]) -> dict[str, str]:
    return {key: unquote(value) for key, value in parse_quoted_overrides(arguments).items()}


def unquote(value: str) -> str:
    """Hydra's quoting is accepted, though never needed."""
    return value[1:-1] if len(value) >= 2 and value[0] == value[-1] in "'\"" else value


def parse_quoted_overrides(arguments: Iterable[str]) -> dict[str, str]:
    """The arguments, over the options of the YAML file that `config=` or `--config-name` names."""
    overrides: dict[str, str] = {}
    for argument in (remaining := iter(arguments)):
        key, equals, value = argument.partition("=")
        if key in _CONFIG_FLAGS:
            overrides[_CONFIG_FLAGS[key]] = value if equals else next(remaining, "")
            continue
        if key.lstrip("+~").startswith(("hydra/", "hydra.")):
            raise UserError(
                f"{key} has no effect here; use results=DIR for the output directory and -m for a sweep"
            )
        if not equals or key.startswith("-"):
            example = f"config={argument}" if argument.endswith(_YAML_SUFFIXES) else "seed=1"
            raise UserError(f"{argument!r} is not an option; write key=value, as in {example}")
        if not argument.isprintable() and any("\ud800" <= c <= "\udfff" or c < " " for c in argument):
            raise UserError(f"the value of {key!r} contains a control character or is not UTF-8")
        overrides[key.lstrip("+")] = value
    if overrides.keys().isdisjoint(_CONFIG_FLAGS.values()):
        return overrides
    path = Path(overrides.pop("--config-path", ""), unquote(overrides.pop("config", "config"))).expanduser()
    if path.is_dir():
        path /= "config.yaml"
    elif not path.exists() and path.suffix not in _YAML_SUFFIXES:
        path = Path(f"{path}.yaml")
    return merge_options(read_options_file(path), overrides)


def parse_changes(changes: Iterable[str]) -> dict[str, str]:
    """The `key=value` labels of a run or a result."""
    return dict(change.partition("=")[::2] for change in changes)


def parse_list(value: str) -> list[str]:
    """`a,b` or `[a,b]`."""
    items = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    return [item.strip().strip("'\"") for item in items.split(",") if item.strip()]


def flatten(tree: Any) -> dict[str, Any]:
    """The leaves of a nested mapping, by dotted key."""
    if isinstance(tree, DictConfig):
        tree = OmegaConf.to_container(tree, resolve=True)
    return {key: value for key, value in iterate_leaves(tree) if value != {}}


def apply_overrides(
    config: DictConfig, overrides: Mapping[str, object], hidden_keys: Collection[str] = ()
) -> None:
    """Applies options as a user types them. Error messages do not offer the `hidden_keys`."""
    defaults = flatten(config)
    for key, value in overrides.items():
        if key not in defaults:
            raise make_unknown_option_error(key, [name for name in defaults if name not in hidden_keys])
        if value in ("", "???") and value != defaults[key]:
            raise UserError(f"{key}= needs a value")
        is_list = isinstance(defaults[key], list)
        parsed = (
            None if value == "null" else parse_list(value) if is_list and isinstance(value, str) else value
        )
        try:
            _set_typed_option(config, key, parsed)
        except OmegaConfBaseException as error:
            hint = "; for a sweep, add -m" if "," in str(value) and not is_list else ""
            raise UserError(f"{key}={value} has the wrong type: {get_first_line(error)}{hint}") from None


def _set_typed_option(config: DictConfig, key: str, value: object) -> None:
    """An integer option also takes scientific notation, as in 1e5 or 2.5e4."""
    try:
        set_option(config, key, value)
    except OmegaConfBaseException:
        is_scientific = re.fullmatch(r"\d{1,20}(\.\d{0,20})?[eE]\+?\d{1,2}", str(value))
        if not is_scientific or (number := Decimal(str(value))) != int(number):
            raise
        set_option(config, key, int(number))


def make_unknown_option_error(key: str, valid_keys: Collection[str]) -> UserError:
    section = key.rpartition(".")[0]
    siblings = [name for name in valid_keys if name.rpartition(".")[0] == section]
    if not siblings and section.partition(".")[0] in ("model", "metric", "data"):
        return UserError(f"unknown option {key!r}; there are no {section}.* options here")
    return make_unknown_name_error("option", key, siblings or valid_keys)


def set_option(config: DictConfig, key: str, value: object) -> None:
    OmegaConf.update(config, key, _escape_interpolations(value))


def _escape_interpolations(value: object) -> object:
    """OmegaConf would resolve ${...}, and halves the backslashes before it."""
    if isinstance(value, list):
        return [_escape_interpolations(item) for item in value]
    if not isinstance(value, str):
        return value
    escaped, *pieces = value.split("${")
    for piece in pieces:
        escaped += "\\" * (len(escaped) - len(escaped.rstrip("\\"))) + "\\${" + piece
    return escaped


def instantiate_config(config: DictConfig) -> Any:
    """The config as dataclasses, with absolute paths."""
    instance = OmegaConf.to_object(config)
    _resolve_paths(instance)
    return instance


def _resolve_paths(config: object) -> None:
    for name, value in getattr(config, "__dict__", {}).items():
        if isinstance(value, Path):
            setattr(config, name, value.expanduser().resolve())
        elif hasattr(value, "__dataclass_fields__"):
            _resolve_paths(value)
