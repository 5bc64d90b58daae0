"""A budget of images, laid out as steps and phases."""

import math
from dataclasses import dataclass
from itertools import accumulate

from fontbench.config.schema import TrainerConfig
from fontbench.methods import Schedule


@dataclass(frozen=True)
class StepSchedule:
    steps: int
    batch: int
    phase_starts: dict[str, int]

    @classmethod
    def from_budget(cls, schedule: Schedule, config: TrainerConfig, *, short: bool = False) -> StepSchedule:
        """`short` uses the phases' `short_weight`."""
        batch_size, phases = config.batch or schedule.batch, schedule.phases
        step_count = max(math.ceil((config.images or schedule.images) / batch_size), len(phases))
        weights = ((short and phase.short_weight) or phase.weight for phase in phases)
        *offsets, total = accumulate(weights, initial=0.0)
        starts: list[int] = []
        for index, offset in enumerate(offsets):  # however small the budget, each phase gets a step
            earliest, latest = starts[-1] + 1 if starts else 0, step_count - len(phases) + index
            starts.append(min(max(round(step_count * offset / total), earliest), latest))
        names = (phase.name for phase in phases)
        return cls(step_count, batch_size, dict(zip(names, starts, strict=True)))

    @property
    def images(self) -> int:
        return self.steps * self.batch

    def get_phase(self, step: int) -> str:
        return [name for name, start in self.phase_starts.items() if start <= step][-1]
