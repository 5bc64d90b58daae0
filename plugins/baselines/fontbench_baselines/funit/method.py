"""FUNIT as a plugin."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Optimizer, RMSprop

from fontbench.methods import Context, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.toolbox.adversarial import compute_r1_penalty, hinge_loss, sum_head_means
from fontbench.toolbox.layers import signed, split_into_batches
from fontbench.toolbox.losses import signed_l1
from fontbench_baselines.common.adain import Modulation
from fontbench_baselines.funit import FunitConfig
from fontbench_baselines.funit.networks import Discriminator, Network

# The release differentiates the mean logit of a batch of 32. Per sample, its weight of 10 is this.
PENALTY_WEIGHT = 10 / 32**2


@dataclass(frozen=True)
class Batch:
    content: Tensor
    references: Tensor
    targets: Tensor
    labels: tuple[Tensor, Tensor]


class Funit(TrainableGenerator[list[Modulation], Batch]):
    capturable = True
    schedule = Schedule(images=800_000 * 32, batch=32, average_decay=0.999)

    def __init__(self, config: FunitConfig, context: Context) -> None:
        super().__init__(config, context)
        self.config, self.network = config, Network(config.width)

    def adapt(self, references: References) -> list[Modulation]:
        codes = torch.cat(
            [self.network.encode_style(images) for images in split_into_batches(references.images)]
        )
        return self.network.mlp(codes.mean(0, keepdim=True))

    def generate(self, state: list[Modulation], characters: str) -> Tensor:
        return self.network(self.context.content(characters), state)

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        self.discriminator = Discriminator(self.config.width, len(data.faces), len(data.characters))
        networks = {"generator": self.network, "discriminator": self.discriminator}
        return {
            name: RMSprop(network.parameters(), 1e-4, weight_decay=1e-4) for name, network in networks.items()
        }

    def sample(self, data: TrainingData, step: Step) -> Batch:
        targets = data.draw_targets(step.batch)
        return Batch(
            content=data.content(targets),
            references=data.glyphs(data.draw_references(targets, 1)),
            targets=data.glyphs(targets),
            labels=(data.face_ids(targets), data.character_ids(targets)),
        )

    def compute_gradient_penalty(self, real: Tensor, labels: tuple[Tensor, ...]) -> Tensor:
        images = signed(real).requires_grad_()
        heads, _ = self.discriminator(images, *labels)
        return torch.stack([compute_r1_penalty(head.mean((1, 2)).sum(), images) for head in heads]).sum()

    def train_step(self, batch: Batch, step: Step) -> None:
        fake = self.network(batch.content, self.network.mlp(self.network.encode_style(batch.references)))
        losses = {"l1": 0.1 * signed_l1(fake, batch.targets), "paired": step.paired_loss(fake, batch.targets)}
        if step.adversarial:
            side = step.side_samples
            penalty = self.compute_gradient_penalty(
                batch.targets[side], tuple(ids[side] for ids in batch.labels)
            )
            hinge = hinge_loss(
                self._discriminate(batch.targets, batch)[0], self._discriminate(fake.detach(), batch)[0]
            )
            step.update("discriminator", {"hinge": hinge, "penalty": PENALTY_WEIGHT * penalty})
            with torch.no_grad():
                _, real_features = self._discriminate(batch.targets, batch)
            logits, features = self._discriminate(fake, batch)
            losses["adversarial"] = -step.adversarial * sum_head_means(logits)
            losses["matching"] = step.adversarial * F.l1_loss(features, real_features)
        step.update("generator", losses)

    def _discriminate(self, images: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        heads, features = self.discriminator(signed(images), *batch.labels)
        return torch.stack(heads, 3), features
