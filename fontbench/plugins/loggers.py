"""Routes the log records of the core and of every installed plugin to a handler."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from fontbench.plugins.registry import get_registry


def list_plugin_packages() -> set[str]:
    """The top-level packages that announce an entry, and those that implement one, without the core."""
    registry = get_registry()
    return {
        module.partition(":")[0].partition(".")[0]
        for entries in (registry.generators, registry.datasets, registry.metrics, registry.commands)
        for name, entry in entries.items()
        for module in (entries.packages[name], entry.target)
    } - {"fontbench"}


@contextmanager
def attach_log_handler(handler: logging.Handler, level: int = logging.DEBUG) -> Iterator[None]:
    """Other libraries' loggers are left alone. `level` is set on the loggers."""
    # The core's logger comes first, because loading the registry may log a warning.
    with (
        _attach(handler, level, ["fontbench"]),
        _attach(handler, level, list_plugin_packages()),
    ):
        yield


@contextmanager
def _attach(handler: logging.Handler, level: int, names: Iterable[str]) -> Iterator[None]:
    previous_levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in previous_levels:
        logger.setLevel(level)
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger, previous_level in previous_levels.items():
            logger.removeHandler(handler)
            logger.setLevel(previous_level)
