"""Opens the data set that the settings name, under its protocol."""

from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.glyphs.store import GlyphStore
from fontbench.plugins.registry import get_registry
from fontbench.protocol.benchmark import Benchmark, Task


def open_benchmark(settings: Settings) -> Benchmark:
    store: GlyphStore = get_registry().datasets[settings.data_name].load()(settings.data)
    size = store.catalogue.size
    if settings.data.size not in (None, size):
        raise UserError(
            f"data={settings.data_name} exists only at {size} px; add data.size={size} or choose other data"
        )
    return Benchmark(store, settings.scored)


def get_scored_tasks(benchmark: Benchmark, settings: Settings) -> list[Task]:
    tasks = benchmark.get_tasks("validation" if settings.faces == "validation" else "test")
    if not tasks:
        raise UserError(f"data={settings.data_name} has no {settings.faces} faces to score")
    for task in tasks:
        benchmark.read_references(task.face)  # a face without references fails now, not after training
    return tasks
