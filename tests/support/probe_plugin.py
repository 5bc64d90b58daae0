"""A tiny trainable method that misbehaves on request. Tests install its source as a plugin."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from fontbench.methods import Phase, Schedule, TrainableGenerator
from fontbench.plugins import GeneratorEntry, hookimpl
from fontbench.runtime import distributed

seen = {"training": [], "references": [], "contexts": [], "phases": []}
faults = {}  # step -> what goes wrong in it


@dataclass
class Config:
    output: str = "sound"
    label: str = ""


class Probe(TrainableGenerator):
    schedule = Schedule(images=64, batch=4, average_decay=0.5, phases=(Phase("first", 3), Phase("second", 1)))

    def __init__(self, config, context):
        super().__init__(config, context)
        self.config = config
        self.layers = nn.Sequential(
            nn.Conv2d(1, 4, 3, padding=1), nn.Dropout(), nn.Conv2d(4, 1, 1), nn.Sigmoid()
        )
        self.register_buffer("steps", torch.zeros((), dtype=torch.int64))
        seen["contexts"].append(context)

    def adapt(self, references):
        seen["references"].append(references)

    def generate(self, state, characters):
        images = self.layers(self.context.content(characters))
        return {"sound": images, "shape": images[:, 0], "nan": images * torch.nan, "signed": -images}[
            self.config.output
        ]

    def start_training(self, data):
        seen["training"].append(data)
        return {"all": torch.optim.Adam(self.parameters())}

    def begin_phase(self, data, step):
        seen["phases"].append((step.phase, int(self.steps)))

    def sample(self, data, step):
        targets = data.draw_targets(step.batch)
        return data.content(targets), data.glyphs(targets)

    def train_step(self, batch, step):
        self.steps += 1
        loss = step.paired_loss(self.layers(batch[0]), batch[1])
        fault = faults.pop(int(self.steps), None)
        if distributed.get_rank() and self.steps == 3:
            fault = {"kill": signal.SIGKILL, "memory": "memory"}.get(os.environ.get("PROBE_HELPER_FAULT"))
        if self.steps == 3 and Path("pre-empt").exists():  # as Slurm does it
            Path("pre-empt").unlink()
            os.kill(os.getpid(), signal.SIGTERM)
            fault = signal.SIGUSR2
        if fault == "memory":
            torch.empty(2**60, dtype=torch.uint8)
        if isinstance(fault, signal.Signals):
            os.kill(os.getpid(), fault)
        step.update("all", {"paired": loss * torch.nan if fault == "nan" else loss})


@hookimpl
def fontbench_generators():
    return [GeneratorEntry(name="probe", summary="", target=f"{__name__}:Probe", config=Config)]
