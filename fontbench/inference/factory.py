"""Builds one entry's generator under one set of settings, and loads its trained weights."""

from functools import partial
from pathlib import Path
from typing import Any

from fontbench.config.generation import resolve_tuning
from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.inference.generation import build_context
from fontbench.inference.tuning import TunedGenerator
from fontbench.inference.weights import load_weights
from fontbench.methods import Context, Generator, TrainableGenerator
from fontbench.plugins import GeneratorEntry
from fontbench.plugins.registry import get_registry
from fontbench.protocol.benchmark import Benchmark
from fontbench.results.result import WEIGHTS, TrainingInfo
from fontbench.runtime.compilation import MIN_INFERENCE_PIXELS_TO_COMPILE, compile_networks, should_compile
from fontbench.runtime.device import Hardware, get_inference_batch_size
from fontbench.runtime.distributed import get_world_size


class GeneratorFactory:
    def __init__(
        self, entry: GeneratorEntry, settings: Settings, benchmark: Benchmark, hardware: Hardware
    ) -> None:
        self.entry, self.settings, self.benchmark, self.hardware = entry, settings, benchmark, hardware
        self._generator_class = entry.load()
        self.trainable = issubclass(self._generator_class, TrainableGenerator)
        self.context = build_context(
            benchmark, entry, settings.recipe, hardware.device, training=False, seed=settings.generation.seed
        )
        is_named = entry.name == settings.model_name  # the settings say nothing about the controls
        self.config, self.tuning_steps = (
            resolve_tuning(entry, settings.model, settings.generation) if is_named else (entry.config(), 0)
        )
        if self.tuning_steps and not self.trainable:
            raise UserError(f"generation.tuning_steps needs a trainable model, which {entry.name} is not")
        size = self.context.size
        if size % entry.size_multiple or size < entry.smallest_size:
            raise UserError(
                f"{entry.name} cannot generate at {size} px; set data.size to a multiple of "
                f"{entry.size_multiple}, at least {entry.smallest_size}"
            )

    @classmethod
    def from_settings(
        cls, settings: Settings, benchmark: Benchmark, hardware: Hardware | None = None
    ) -> GeneratorFactory:
        """For the model, the reference count and, by default, the device that `settings` name."""
        return cls(
            get_registry().generators[settings.model_name],
            settings,
            benchmark.with_references(settings.references),
            hardware or Hardware.select(settings.trainer.device, settings.trainer.precision),
        )

    @property
    def has_test_time_tuning(self) -> bool:
        option = self.entry.tuning_option
        return bool(self.tuning_steps or (option and getattr(self.config, option)))

    def build(self, context: Context | None = None) -> Any:
        context = context or self.context
        return self._generator_class(self.config, context).to(context.device)

    def build_for_inference(self, glyph_count: int = 0, context: Context | None = None) -> Generator[Any]:
        """Frozen, and compiled if generating `glyph_count` glyphs amortises the compilation."""
        generator = self.build(context).eval().requires_grad_(False)
        device, size = self.hardware.device, self.context.size
        is_amortised = glyph_count * size**2 >= MIN_INFERENCE_PIXELS_TO_COMPILE * get_world_size()
        if glyph_count and should_compile(self.settings.trainer.compile, device, is_amortised):
            compile_networks(generator, get_inference_batch_size(device, size), frozen=True)
        return generator

    def load_generator(
        self, run_directory: Path, glyph_count: int = 0, context: Context | None = None
    ) -> tuple[Generator[Any], TrainingInfo | None]:
        """The frozen generator of a finished run, and the record of its training, if it is trainable."""
        generator = self.build_for_inference(0 if self.tuning_steps else glyph_count, context)
        training = load_weights(run_directory / WEIGHTS, generator) if self.trainable else None
        if self.tuning_steps:
            rate, recipe = self.settings.generation.tuning_rate, self.settings.recipe
            generator = TunedGenerator(
                generator, partial(self.build, context), self.tuning_steps, rate, recipe
            )
        return generator, training
