"""An option's neutral value: the one that reproduces the code from before the option existed.

It is the field's default, unless the field declares another: `field(default=2, metadata={"neutral": 1})`.
"""

from dataclasses import MISSING, fields, is_dataclass
from typing import Any

from fontbench.config.overrides import flatten


def get_neutral_options(config: Any) -> dict[str, Any]:
    """By dotted key."""
    options: dict[str, Any] = {}
    for option in fields(config):
        value = getattr(config, option.name)
        if is_dataclass(value):
            options[option.name] = get_neutral_options(value)
        elif "neutral" in option.metadata:
            options[option.name] = option.metadata["neutral"]
        elif option.default_factory is not MISSING:
            options[option.name] = option.default_factory()
        elif option.default is not MISSING:
            options[option.name] = option.default
    return {
        key: list(value) if isinstance(value, tuple) else value for key, value in flatten(options).items()
    }
