"""Everything that changes during training, and the step that changes it."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fontbench.config.schema import TrainerConfig
from fontbench.errors import UserError
from fontbench.methods import Step, TrainableGenerator, TrainingData
from fontbench.methods.accumulation import GradientAccumulator
from fontbench.runtime import distributed
from fontbench.runtime.device import Hardware
from fontbench.runtime.pretrained import Pretrained
from fontbench.training.cuda_graph import GraphedStep
from fontbench.training.ema import EmaUpdater
from fontbench.training.gradient_sync import average_gradients, broadcast_buffers
from fontbench.training.optimisers import OptimiserSet, build_optimisers, find_hidden_matrices
from fontbench.training.recipe import Recipe, select_last_samples
from fontbench.training.schedule import StepSchedule


class TrainState:
    def __init__(
        self,
        build_generator: Callable[[], TrainableGenerator[Any, Any]],
        data: TrainingData,
        recipe: Recipe,
        config: TrainerConfig,
        hardware: Hardware,
        seed: int,
    ) -> None:
        self.data, self.recipe, self.hardware, self.seed = data, recipe, hardware, seed
        torch.manual_seed(seed)
        self.model, self.ema_model = build_generator(), build_generator().eval().requires_grad_(False)
        self.ema_model.load_state_dict(self.model.state_dict())
        matrices = find_hidden_matrices(self.model)  # before discriminators are added, which keep Adam
        published = self.model.start_training(data)
        self.model.to(hardware.device).train()
        dtype = torch.bfloat16 if hardware.bfloat16 else torch.float32
        self.optimisers = build_optimisers(published, recipe.config, matrices, dtype)
        self._optimiser_set = OptimiserSet(self.optimisers)
        self.step_schedule = StepSchedule.from_budget(self.model.schedule, config, short=recipe.is_linear)
        batch_size, world_size = self.step_schedule.batch, distributed.get_world_size()
        self.micro_batch_count = config.accumulate
        part_count = world_size * config.accumulate
        self.local_batch_size, remainder = divmod(batch_size, part_count)
        if remainder or self.local_batch_size < 2:
            raise UserError(
                f"a batch of {batch_size} does not split into {part_count} equal parts of 2 or more samples; "
                "change trainer.batch, trainer.accumulate or the number of processes"
            )
        decay = recipe.config.average_decay
        self._ema = EmaUpdater(
            self.ema_model, self.model, self.model.schedule.average_decay if decay is None else decay
        )
        self._graphed_step: GraphedStep | None = None
        can_capture = self.model.capturable and self._optimiser_set.is_capturable and part_count == 1
        if config.cuda_graph and hardware.device.type == "cuda" and can_capture:
            self._optimiser_set.make_capturable(hardware.device)
            self._graphed_step = GraphedStep(self.model.train_step)
        self.completed_steps = 0

    def next_step(self) -> Step:
        """Sets the random state and the learning rates for the coming step."""
        progress, recipe = self.completed_steps / self.step_schedule.steps, self.recipe
        # Randomness follows from the seed and the step, so a resumed run is the same run.
        random = np.random.default_rng([self.seed, self.completed_steps, distributed.get_rank()])
        torch.manual_seed(random.integers(2**63))
        self.data.begin_step(random, recipe.get_aligned_fraction(progress))
        self._optimiser_set.scale_learning_rates(self._get_learning_rate_scale(progress))
        is_warming_up = recipe.is_warming_up(progress)
        return Step(
            phase=self.step_schedule.get_phase(self.completed_steps),
            progress=progress,
            batch=self.local_batch_size,
            average=self.ema_model,
            adversarial=recipe.get_adversarial_weight(progress),
            side_samples=select_last_samples(self.local_batch_size, recipe.config.side_share),
            paired=recipe.paired,
            paired_loss=partial(recipe.compute_paired_loss, is_warming_up),
            pixel_loss=partial(recipe.compute_pixel_loss, is_warming_up),
            optimisers=self.optimisers,
            sync_gradients=average_gradients,
            accumulator=GradientAccumulator(self.micro_batch_count),
        )

    def _get_learning_rate_scale(self, progress: float) -> float:
        if self.recipe.is_linear:
            return self.recipe.get_linear_rate_scale(progress, self.step_schedule.steps)
        if (schedule := self.model.schedule).is_step_based:
            progress = self.completed_steps * schedule.batch / schedule.images
        return self.model.rate_scale(progress)

    def get_regime(self, step: Step) -> Hashable:
        """Equal for steps that take the same Python branches."""
        return step.phase, step.adversarial, self.recipe.is_warming_up(step.progress)

    def step(self) -> dict[str, Tensor]:
        """Takes the next step, and returns what the method logged."""
        step = self.next_step()
        with self.hardware.autocast():
            if self.step_schedule.phase_starts[step.phase] == self.completed_steps:
                self.model.begin_phase(self.data, step)
            logs = [self._run_micro_batch(step, index) for index in range(self.micro_batch_count)]
        broadcast_buffers(self.model)
        self.completed_steps += 1
        self._ema.update(self.completed_steps)
        if len(logs) == 1:
            return logs[0]
        return {name: torch.stack([log[name] for log in logs if name in log]).mean() for name in logs[-1]}

    def _run_micro_batch(self, step: Step, index: int) -> dict[str, Tensor]:
        step.accumulator.begin_micro_batch(index)
        batch = self.model.sample(self.data, step)
        if self._graphed_step is None:
            self.model.train_step(batch, step)
        else:
            self._graphed_step(batch, step, self.get_regime(step))
        return dict(step.logged)

    def list_loss_networks(self) -> list[str]:
        """The pretrained weights that a loss uses. They bias a metric on the same weights."""
        modules = *self.recipe.modules(), *self.model.modules()
        weights = (getattr(module, "pretrained", None) for module in modules)
        return sorted({str(pretrained) for pretrained in weights if isinstance(pretrained, Pretrained)})

    def has_finite_weights(self) -> bool:
        return bool(torch.stack([parameter.isfinite().all() for parameter in self.model.parameters()]).all())

    def state_dict(self) -> dict[str, Any]:
        return {
            "steps_done": self.completed_steps,
            "model": self.model.state_dict(),
            "average": self.ema_model.state_dict(),
            "optimisers": self._optimiser_set.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.ema_model.load_state_dict(state["average"])
        self._optimiser_set.load_state_dict(state["optimisers"])
        self.completed_steps = state["steps_done"]
