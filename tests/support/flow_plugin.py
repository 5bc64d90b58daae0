"""A tiny stochastic method with a sampler. Tests install its source as a plugin."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from fontbench.methods import Schedule, TrainableGenerator
from fontbench.plugins import GeneratorEntry, hookimpl

training_calls = []


@dataclass
class Config:
    width: int = 4
    steps: int = 2
    guidance: float | None = 1
    noise: str = "keyed"


class Flow(TrainableGenerator):
    schedule = Schedule(images=64, batch=4, average_decay=0.5)

    def __init__(self, config, context):
        super().__init__(config, context)
        self.config = config
        self.layers = nn.Sequential(nn.Conv2d(3, config.width, 3, padding=1), nn.Conv2d(config.width, 1, 1))

    def forward(self, noisy, content, style):
        return self.layers(torch.cat([noisy, content, style.expand_as(content)], 1))

    def adapt(self, references):
        return references.images.mean(0, keepdim=True)

    def generate(self, state, characters):
        content = self.context.content(characters)
        if self.config.noise == "keyed":
            images = self.context.sample_noise(characters, content.shape[1:])
        else:
            images = getattr(torch, self.config.noise)(content)
        for _ in range(self.config.steps):
            images = images + self(images, content, state) * (self.config.guidance or 1) / self.config.steps
        return images.clamp(0, 1)

    def start_training(self, data):
        training_calls.append(data)
        return {"all": torch.optim.Adam(self.parameters())}

    def sample(self, data, step):
        targets = data.draw_targets(step.batch)
        return data.content(targets), data.glyphs(data.draw_references(targets, 1)), data.glyphs(targets)

    def train_step(self, batch, step):
        content, style, targets = batch
        noise, time = torch.randn_like(targets), torch.rand(len(targets), 1, 1, 1)
        velocity = self(noise.lerp(targets, time), content, style)
        step.update("all", {"flow": (velocity - (targets - noise)).square().mean()})


@hookimpl
def fontbench_generators():
    options = "steps", "guidance", "noise"
    return [
        GeneratorEntry(
            name="flow",
            summary="",
            target=f"{__name__}:Flow",
            config=Config,
            generation_options=options,
            weights=Path(__file__).with_name("pack"),
        )
    ]
