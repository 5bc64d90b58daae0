"""The training loop: resume, step, log, validate, save."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from fontbench.config.schema import TrainerConfig
from fontbench.errors import FontbenchError, describe_error, is_out_of_memory
from fontbench.methods import Generator
from fontbench.runtime.distributed import all_gather_object, run_on_main_and_broadcast
from fontbench.runtime.progress import track_progress
from fontbench.training.checkpoints import load_latest_checkpoint, save_checkpoint
from fontbench.training.gradient_sync import all_reduce_any
from fontbench.training.signals import defer_stop_signals
from fontbench.training.state import TrainState
from fontbench.training.tensorboard import TensorBoardLogger

log = logging.getLogger(__name__)
LOG_INTERVAL = 10  # steps; reading a loss synchronises with a GPU, so losses are read in groups

type Validator = Callable[[Generator[Any]], tuple[Image.Image, dict[str, float]]]  # a sample grid and scores


class Trainer:
    def __init__(
        self, state: TrainState, config: TrainerConfig, run_directory: Path, validate: Validator | None
    ) -> None:
        self.state, self.config, self.validate = state, config, validate
        self.checkpoint_directory = run_directory / "checkpoints"
        self.log_directory = run_directory / "tensorboard"
        self.seconds = 0.0
        self.hardware_used: list[str] = []  # a run may resume on other hardware, and `seconds` counts both
        self._pending_losses: list[dict[str, Tensor]] = []

    def train(self) -> None:
        state, schedule, config = self.state, self.state.step_schedule, self.config
        self._resume()
        if state.completed_steps < schedule.steps and str(state.hardware) not in self.hardware_used:
            self.hardware_used.append(str(state.hardware))
        validation_steps = {schedule.steps * (n + 1) // config.previews for n in range(config.previews)}
        last_saved, logger = time.monotonic(), TensorBoardLogger(self.log_directory, self._image_count)
        with (
            track_progress("Training (images)", schedule.images, self._image_count) as advance,
            defer_stop_signals() as stop_requested,
        ):
            while state.completed_steps < schedule.steps:
                started = time.monotonic()
                self._pending_losses.append(state.step())
                advance(schedule.batch)
                should_stop, is_checkpoint_due = all_reduce_any(
                    [stop_requested.is_set(), time.monotonic() - last_saved >= config.checkpoint_seconds]
                )
                is_finished = state.completed_steps == schedule.steps
                should_save = is_finished or should_stop or is_checkpoint_due
                should_validate = state.completed_steps in validation_steps
                if should_save or should_validate or len(self._pending_losses) == LOG_INTERVAL:
                    self._log_losses(logger)
                self.seconds += time.monotonic() - started  # after `_log_losses`, which waits for a GPU
                if should_save:
                    run_on_main_and_broadcast(partial(self._save_checkpoint, 1 if is_finished else 2))
                    last_saved = time.monotonic()
                if should_stop:
                    break
                if should_validate:
                    run_on_main_and_broadcast(partial(self._log_validation, logger))
            if all_reduce_any([stop_requested.is_set()])[0]:
                raise KeyboardInterrupt

    @property
    def _image_count(self) -> int:
        return self.state.completed_steps * self.state.step_schedule.batch

    def _resume(self) -> None:
        checkpoint = run_on_main_and_broadcast(partial(load_latest_checkpoint, self.checkpoint_directory))
        if checkpoint is None:
            return
        try:
            self.state.load_state_dict(checkpoint)
            self.seconds = checkpoint["seconds"]
            self.hardware_used = checkpoint.get("hardware", [str(self.state.hardware)])
        except (KeyError, RuntimeError, ValueError) as error:
            if is_out_of_memory(error):
                raise
            raise FontbenchError(
                f"{self.checkpoint_directory} belongs to another network ({describe_error(error)}); "
                "move it away to train from the start"
            ) from None
        total = self.state.step_schedule.images
        log.info("Resuming after %s of %s images", f"{self._image_count:,}", f"{total:,}")

    def _save_checkpoint(self, keep_count: int) -> None:
        if not self.state.has_finite_weights():
            raise self._make_divergence_error("a weight", self.state.completed_steps)
        checkpoint = self.state.state_dict() | {"seconds": self.seconds, "hardware": self.hardware_used}
        save_checkpoint(self.checkpoint_directory, self.state.completed_steps, checkpoint, keep_count)

    def _log_losses(self, logger: TensorBoardLogger) -> None:
        pending, self._pending_losses = self._pending_losses, []
        first_step = self.state.completed_steps - len(pending) + 1
        keys = [(step, name) for step, losses in enumerate(pending, first_step) for name in losses]
        tensors = [value for losses in pending for value in losses.values()]
        values = torch.stack(tensors).tolist() if tensors else []
        records = [(*key, value) for key, value in zip(keys, values, strict=True)]
        series = defaultdict(list)
        for step, name, value in sorted(chain(*all_gather_object(records)), key=itemgetter(0)):
            if not math.isfinite(value):
                raise self._make_divergence_error(f"loss {name}", step)
            series[name].append(value)
        for name, values in series.items():
            logger.log_scalar(name, fmean(values), self._image_count)

    def _log_validation(self, logger: TensorBoardLogger) -> None:
        if self.validate is not None:
            grid, scores = self.validate(self.state.ema_model)
            logger.log_image("validation/sheet", grid, self._image_count)
            for name, score in scores.items():
                logger.log_scalar(f"validation/{name}", score, self._image_count)
                log.debug("Validation %s after %d images: %.4f", name, self._image_count, score)

    def _make_divergence_error(self, subject: str, step: int) -> FontbenchError:
        precision = " or trainer.precision=float32" if self.state.hardware.bfloat16 else ""
        return FontbenchError(
            f"{subject} is not finite at step {step}; the last good checkpoint, if one was due, is kept in "
            f"{self.checkpoint_directory}; try a lower recipe.rate{precision}"
        )
