"""Jobs for several ranks. Spawned workers import them by name, so they cannot be in a test module."""

import hashlib
from copy import deepcopy
from dataclasses import dataclass

import torch

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.inference.factory import GeneratorFactory
from fontbench.runs.data import open_benchmark
from fontbench.runs.training import build_train_state
from fontbench.runtime import distributed
from fontbench.training.gradient_sync import average_gradients


@dataclass
class Train:
    options_by_model: dict

    def __call__(self):
        return {model: self.train(options) for model, options in self.options_by_model.items()}

    def train(self, options):
        settings = compose_config(Settings, parse_overrides(options))
        train_state = build_train_state(GeneratorFactory.from_settings(settings, open_benchmark(settings)))
        for _ in range(train_state.step_schedule.steps - 1):
            train_state.step()
        state = deepcopy(train_state.state_dict())
        train_state.step()
        digest = hashlib.sha256()
        for tensor in (
            *train_state.model.state_dict().values(),
            *train_state.ema_model.state_dict().values(),
        ):
            digest.update(tensor.numpy().tobytes())
        train_state.completed_steps = 0
        batch = train_state.data.draw_targets(train_state.next_step().batch)
        assert len(batch) == train_state.step_schedule.batch / 2
        return distributed.all_gather_object(digest.hexdigest()), distributed.all_gather_object(batch), state


def compute_averaged_gradients():
    weights = [torch.zeros((), requires_grad=True) for _ in range(3)]
    rank = distributed.get_rank()
    (weights[0] * (1 + rank) + (10 * weights[1] if rank else 0)).backward()
    average_gradients(weights)
    return [None if weight.grad is None else float(weight.grad) for weight in weights]
