"""`fontbench list`."""

from collections.abc import Sequence
from typing import Any

from fontbench.config.presets import read_presets
from fontbench.errors import UserError
from fontbench.plugins.registry import Entries, get_registry


def command(arguments: Sequence[str]) -> None:
    if arguments:
        raise UserError(f"`fontbench list` takes no options, so leave out {arguments[0]!r}")
    registry = get_registry()
    entries_by_title: dict[str, Entries[Any]] = {
        "Models (model=)": registry.generators,
        "Data sets (data=)": registry.datasets,
        "Metrics (metrics=)": registry.metrics,
    }
    sections = {
        title: [(name, entries.packages[name], entries[name].summary) for name in entries]
        for title, entries in entries_by_title.items()
    }
    sections["Presets (preset=)"] = [(name, "fontbench", summary) for name, summary in read_presets().items()]
    sections["Shipped weights (run=, init=)"] = [
        (name, registry.generators.packages[name], f"trained weights, with a model card in {entry.weights}")
        for name, entry in registry.generators.items()
        if entry.weights and entry.weights.is_dir()
    ]
    rows = [row for section in sections.values() for row in section]
    name_width, package_width = (max(len(row[column]) for row in rows) for column in (0, 1))
    for index, (title, section) in enumerate(sections.items()):
        print("\n" * bool(index) + title)
        for name, package, summary in section:
            print(f"  {name:{name_width}}  {package:{package_width}}  {summary}")
