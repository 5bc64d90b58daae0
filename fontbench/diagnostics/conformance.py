"""What every generator must do for its scores to mean anything."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn

from fontbench.diagnostics.capture import check_capturable
from fontbench.errors import FontbenchError
from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.generation import (
    adapt_generator,
    describe_generate,
    generate_glyphs,
    load_references,
)
from fontbench.inference.weights import load_weights, write_weights
from fontbench.methods import Generator, References
from fontbench.results.result import WEIGHTS, TrainingInfo
from fontbench.runs.training import build_train_state
from fontbench.training.state import TrainState

BATCH_TOLERANCE = 2 / 255  # kernels differ with the batch size, and round differently


class ConformanceSuite:
    """Its checks run in order. Each raises with the reason if it fails."""

    def __init__(self, factory: GeneratorFactory) -> None:
        self.factory = factory
        benchmark = factory.benchmark
        faces = *benchmark.store.get_faces("validation"), *benchmark.store.get_faces("train")
        fonts = [load_references(benchmark, face.name, factory.hardware.device) for face in faces[:8]]
        fonts.sort(key=lambda references: float(references.images.mean()))
        self.boldest, self.lightest = fonts[0], fonts[-1]
        self.characters = benchmark.protocol.scored["UFUC"][:3] + benchmark.protocol.scored["UFSC"][:2]
        self.generator: Generator[Any]

    def list_checks(self) -> dict[str, Callable[[], None]]:
        checks = {"builds": self.check_construction}
        if self.factory.trainable:
            checks["trains through every phase, and resumes in each"] = self.check_training
            if self.factory.entry.load().capturable:
                checks["has a step that a CUDA graph can capture"] = self.check_capture
        return checks | {
            "returns the right shape and range, also from one reference": self.check_output,
            "gives the same glyphs twice, and leaves its weights alone": self.check_determinism,
            "uses its references, if it says so": self.check_reference_use,
            "generates a glyph alike in any batch": self.check_batch_independence,
            "is the same after saving and loading": self.check_serialisation,
        }

    def check_construction(self) -> None:
        self.generator = self._build_generator()

    def check_training(self) -> None:
        state = build_train_state(self.factory)
        initial_weights, schedule = _copy_weights(state.ema_model), state.step_schedule
        last_steps = {start - 1 for start in [*schedule.phase_starts.values(), schedule.steps]}
        while state.completed_steps < schedule.steps:
            resumed = self._resume_from(state) if state.completed_steps in last_steps else None
            for name, value in state.step().items():
                _require(bool(value.isfinite()), f"loss {name} is not finite at step {state.completed_steps}")
            if resumed is not None:
                resumed.step()
                key = _find_changed_key(_copy_weights(resumed.model), state.model)
                _require(
                    key is None,
                    f"a resumed step differs in {key}; keep state in buffers, "
                    "and take randomness from data.random or torch",
                )
        _require(
            _find_changed_key(initial_weights, state.ema_model) is not None, "training changed no weight"
        )
        self.generator.load_state_dict(state.ema_model.state_dict())

    def check_capture(self) -> None:
        check_capturable(build_train_state(self.factory))

    def check_output(self) -> None:
        single = References(self.boldest.characters[:1], self.boldest.images[:1])
        for references in (self.boldest, single):
            with torch.no_grad():
                state = self.generator.adapt(references)
            generate_glyphs(self.generator, state, self.characters, self.factory.hardware)

    def check_determinism(self) -> None:
        weights, images = _copy_weights(self.generator), self._generate_images()
        self._generate_images(references=self.lightest)
        _require(
            torch.equal(images, self._generate_images()),
            f"two calls of {describe_generate(self.generator)} differ; take noise from "
            "self.context.sample_noise, and keep no state from another font",
        )
        key = _find_changed_key(weights, self.generator)
        _require(key is None, f"adapt or generate changed a weight or a buffer: {key}")

    def check_reference_use(self) -> None:
        differs = not torch.equal(self._generate_images(), self._generate_images(references=self.lightest))
        _require(
            differs or self.generator.shots == 0,
            "two fonts give the same glyphs; if that is intended, set shots = 0",
        )
        _require(not differs or self.generator.shots != 0, "it reads its references, yet has shots = 0")

    @torch.no_grad()
    def check_batch_independence(self) -> None:
        state = self.generator.adapt(self.boldest)
        batched = self.generator.generate(state, self.characters)
        single = torch.cat([self.generator.generate(state, character) for character in self.characters])
        difference = float((batched - single).abs().max())
        _require(
            difference <= BATCH_TOLERANCE,
            f"a glyph depends on the others in its batch, by {difference:.3f}, "
            f"in {describe_generate(self.generator)}",
        )

    def check_serialisation(self) -> None:
        loaded = self._build_generator()
        with TemporaryDirectory() as directory:
            training = TrainingInfo(
                images=0, seconds=0, hardware="", loss_networks=[], trained_with_pairs=False
            )
            write_weights(path := Path(directory, WEIGHTS), self.generator, training)
            load_weights(path, loaded)
        _require(
            torch.equal(self._generate_images(loaded), self._generate_images()),
            "it keeps state outside parameters and buffers",
        )

    def _build_generator(self) -> Generator[Any]:
        torch.seed()
        return self.factory.build_for_inference()

    def _resume_from(self, state: TrainState) -> TrainState:
        resumed = build_train_state(self.factory)
        resumed.load_state_dict(deepcopy(state.state_dict()))
        return resumed

    @torch.no_grad()
    def _generate_images(
        self, generator: Generator[Any] | None = None, references: References | None = None
    ) -> Tensor:
        generator = generator or self.generator
        state = adapt_generator(generator, references or self.boldest, self.factory.hardware)
        torch.seed()
        with self.factory.hardware.autocast():
            return generator.generate(state, self.characters)


def _copy_weights(module: nn.Module) -> dict[str, Tensor]:
    return {key: tensor.clone() for key, tensor in module.state_dict().items()}


def _find_changed_key(weights: dict[str, Tensor], module: nn.Module) -> str | None:
    current = module.state_dict()
    changed = (key for key in weights if key in current and not torch.equal(weights[key], current[key]))
    return min(weights.keys() ^ current.keys(), default=None) or next(changed, None)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise FontbenchError(message)
