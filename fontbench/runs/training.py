"""Trains one run to its end, and writes its weights."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from torch import nn

from fontbench.errors import UserError, translate_out_of_memory
from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.generation import build_context
from fontbench.inference.weights import count_parameters, load_tensors, write_weights
from fontbench.methods import Context, TrainingData
from fontbench.results.result import WEIGHTS, TrainingInfo
from fontbench.runs.initialisation import find_init_file
from fontbench.runs.validation import validate_generator
from fontbench.runtime import distributed
from fontbench.runtime.compilation import (
    MIN_CPU_TRAINING_SIZE,
    MIN_TRAINING_PIXELS_TO_COMPILE,
    compile_networks,
    should_compile,
)
from fontbench.scoring.evaluator import MetricRunner
from fontbench.training.recipe import Recipe
from fontbench.training.schedule import StepSchedule
from fontbench.training.state import TrainState
from fontbench.training.trainer import Trainer

log = logging.getLogger(__name__)


def build_initial_generator(
    factory: GeneratorFactory, context: Context | None = None
) -> tuple[Any, TrainingInfo | None]:
    """The generator that training starts from, and the training that the weights of `init=` have had."""
    generator, source = factory.build(context), factory.settings.init
    if source is not None and not factory.trainable:
        raise UserError(f"init= needs a trainable model, which {factory.entry.name} is not")
    return generator, None if source is None else load_tensors(find_init_file(source), generator)


def build_train_state(factory: GeneratorFactory, step_count: int | None = None) -> TrainState:
    """`step_count` shrinks the run's phases to that many steps, which compute as the whole run's would."""
    settings, hardware, device = factory.settings, factory.hardware, factory.hardware.device
    context = build_context(factory.benchmark, factory.entry, settings.recipe, device, training=True)
    faces = factory.benchmark.get_training_faces()
    # A GPU would wait for glyphs that are skeletonised on demand. A CPU would gain nothing from preloading.
    data = TrainingData(faces, context, settings.recipe.made_up, preload=device.type != "cpu")
    recipe = Recipe(settings.recipe).to(device)
    # A continued run must not replay the batches that its weights were trained on.
    seed = settings.seed + (int(settings.init_digest[:7] or "0", 16) << 32)
    state = TrainState(
        lambda: build_initial_generator(factory, context)[0], data, recipe, settings.trainer, hardware, seed
    )
    pixel_count = state.step_schedule.images * context.size**2 / distributed.get_world_size()
    is_amortised = pixel_count >= MIN_TRAINING_PIXELS_TO_COMPILE and context.size >= MIN_CPU_TRAINING_SIZE
    if should_compile(settings.trainer.compile, device, is_amortised):
        # A capturable step has fixed shapes, so calls on any number of samples can be compiled.
        batch_multiple = 1 if state.model.capturable else state.local_batch_size
        compile_networks(nn.ModuleList([state.model, recipe]), batch_multiple)
    if step_count is not None:
        budget = replace(settings.trainer, images=step_count * state.step_schedule.batch)
        state.step_schedule = StepSchedule.from_budget(state.model.schedule, budget, short=recipe.is_linear)
    return state


def train_run(factory: GeneratorFactory, run_directory: Path, metric_runners: Sequence[MetricRunner]) -> None:
    settings = factory.settings
    earlier = build_initial_generator(factory)[1] if settings.init else None
    state = build_train_state(factory)
    log.info(
        "Training %s (%s parameters) on %s images under the %s recipe, on %s",
        factory.entry.name,
        f"{count_parameters(state.ema_model):,}",
        f"{state.step_schedule.images:,}",
        settings.recipe.name,
        factory.hardware,
    )
    has_validation_faces = bool(factory.benchmark.get_tasks("validation"))
    validate = partial(validate_generator, factory, metric_runners) if has_validation_faces else None
    trainer = Trainer(state, settings.trainer, run_directory, validate)
    with translate_out_of_memory(
        f"lower trainer.batch from {state.step_schedule.batch}, or raise trainer.accumulate"
    ):
        trainer.train()
    training = TrainingInfo(
        images=state.step_schedule.images,
        seconds=round(trainer.seconds, 1),
        hardware="; ".join(trainer.hardware_used),
        loss_networks=state.list_loss_networks(),
        trained_with_pairs=factory.entry.unpaired and state.recipe.paired,
    )
    if earlier:
        training = _add_training(earlier, training)
    distributed.run_on_main_and_broadcast(
        lambda: write_weights(run_directory / WEIGHTS, state.ema_model, training)
    )


def _add_training(first: TrainingInfo, second: TrainingInfo) -> TrainingInfo:
    return TrainingInfo(
        images=first.images + second.images,
        seconds=round(first.seconds + second.seconds, 1),
        hardware="; ".join(dict.fromkeys(f"{first.hardware}; {second.hardware}".split("; "))),
        loss_networks=sorted({*first.loss_networks, *second.loss_networks}),
        trained_with_pairs=first.trained_with_pairs or second.trained_with_pairs,
    )
