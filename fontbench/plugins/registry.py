"""Finds the installed plugins. Built-in ones register through the same entry points as any other."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, is_dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from fontbench.errors import UserError, describe_plugin_error, make_unknown_name_error
from fontbench.plugins import hooks
from fontbench.plugins.entries import (
    CommandEntry,
    DatasetEntry,
    Entry,
    GeneratorEntry,
    MetricEntry,
    NoOptions,
    PageEntry,
)

log = logging.getLogger(__name__)


class Entries[E: Entry](dict[str, E]):
    """Entries of one type by name, with the package that each comes from."""

    def __init__(self, type_name: str) -> None:
        super().__init__()
        self.type_name = type_name
        self.packages: dict[str, str] = {}
        self.external_names: set[str] = set()  # of the entries from other distributions

    def add(self, entries: Iterable[E], package: str, *, external: bool = False) -> None:
        for entry in entries:
            if entry.name in self:
                packages = f"{self.packages[entry.name]} and {package}"
                raise UserError(f"{self.type_name} {entry.name!r} comes from both {packages}; uninstall one")
            self[entry.name], self.packages[entry.name] = entry, package
            if external:
                self.external_names.add(entry.name)

    def __missing__(self, name: str) -> E:
        raise make_unknown_name_error(self.type_name, name, self)


@dataclass(frozen=True)
class Registry:
    generators: Entries[GeneratorEntry] = field(default_factory=lambda: Entries("model"))
    datasets: Entries[DatasetEntry] = field(default_factory=lambda: Entries("data set"))
    metrics: Entries[MetricEntry] = field(default_factory=lambda: Entries("metric"))
    commands: Entries[CommandEntry] = field(default_factory=lambda: Entries("command"))
    pages: Entries[PageEntry] = field(default_factory=lambda: Entries("page"))


def _collect_entries(plugin: object) -> dict[str, list[Any]]:
    # A manager per plugin, so that an exception in one hook does not affect other plugins.
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    entries_by_type = {
        entry_type: [
            entry for entries in getattr(manager.hook, f"fontbench_{entry_type}")() for entry in entries
        ]
        for entry_type in vars(Registry())
    }
    for entries in entries_by_type.values():
        if not all(
            isinstance(entry, Entry) and is_dataclass(getattr(entry, "config", NoOptions))
            for entry in entries
        ):
            raise TypeError("a hook must return entries whose config is a dataclass")
    return entries_by_type


@cache
def get_registry() -> Registry:
    registry = Registry()
    for entry_point in sorted(entry_points(group=hooks.PROJECT), key=lambda entry_point: entry_point.value):
        try:
            entries_by_type = _collect_entries(entry_point.load())
        except Exception as error:
            cause = describe_plugin_error(error, [entry_point.module])
            log.warning("plugin %s is skipped: %s", entry_point.value, cause)
            continue
        external = entry_point.dist is None or entry_point.dist.name != hooks.PROJECT
        for entry_type, entries in entries_by_type.items():
            getattr(registry, entry_type).add(entries, entry_point.module, external=external)
    return registry
