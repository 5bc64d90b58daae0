"""`fontbench bench`."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.plugins import DataConfig
from fontbench.plugins.registry import get_registry
from fontbench.protocol.benchmark import Benchmark

PARTS = ("generate", "train")
TEST_FACE_COUNT, CHARACTER_COUNT = 9, 3300  # of the open corpus


@dataclass
class BenchConfig(Settings):
    format: str = "table"
    only: str | None = None
    glyphs: int = 1000
    seconds: int = 120
    steps: int = 10


def command(arguments: Sequence[str]) -> None:
    config = compose_config(BenchConfig, values := parse_overrides(arguments))
    check_choice("format", config.format, ("table", "json"))
    check_choice("only", config.only, PARTS)
    if not config.model_name:
        raise UserError(f"name a model with model=; choose from: {', '.join(get_registry().generators)}")
    if min(config.glyphs, config.seconds, config.steps) < 1 or config.trainer.devices > 1:
        raise UserError("bench times one device, on glyphs=, seconds= and steps= of 1 or more")
    measurements = measure(config, uses_own_data="data" in values)
    if config.format == "json":
        print(json.dumps(measurements))
    else:
        print("\n".join(f"{name:24}{'' if value is None else value}" for name, value in measurements.items()))


def measure(config: BenchConfig, *, uses_own_data: bool = False) -> dict[str, object]:
    """On untrained weights, and on the starter pack unless `uses_own_data`, so that no preset downloads."""
    started = time.perf_counter()
    from fontbench.diagnostics.throughput import build_resized_store, time_generation, time_training
    from fontbench.inference.factory import GeneratorFactory
    from fontbench.inference.weights import count_parameters
    from fontbench.runtime.device import Hardware, get_peak_memory

    hardware = Hardware.select(config.trainer.device, config.trainer.precision)
    timings = {"import_s": time.perf_counter() - started}
    data_name, data = (config.data_name, config.data) if uses_own_data else ("starter", DataConfig())
    store = get_registry().datasets[data_name].load()(data)
    with TemporaryDirectory() as temporary_directory:
        if config.data.size not in (None, store.catalogue.size):
            store = build_resized_store(store, config.data.size, Path(temporary_directory))
        factory = GeneratorFactory.from_settings(config, Benchmark(store, config.scored), hardware)
        parameter_count = count_parameters(factory.build())
        if config.only != "train":
            scored_count = TEST_FACE_COUNT * (2 * config.scored if config.scored else CHARACTER_COUNT)
            timings |= time_generation(factory, config.glyphs, config.seconds, scored_count)
        if config.only != "generate" and factory.trainable:
            timings |= time_training(factory, config.steps)
    description = {
        "model": config.model_name,
        "preset": config.preset,
        "parameters": parameter_count,
        "size": store.catalogue.size,
        "hardware": str(hardware),
    }
    throughputs = dict.fromkeys(("generate_glyphs_per_s", "train_images_per_s"))
    return (
        description
        | throughputs
        | {name: round(value, 3) for name, value in timings.items()}
        | get_peak_memory(hardware.device)
    )
