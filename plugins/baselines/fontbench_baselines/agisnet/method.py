"""AGIS-Net as a plugin: feed-forward by default, fine-tuned per font on request."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from fontbench.errors import UserError
from fontbench.methods import Context, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.toolbox.losses import signed_l1
from fontbench.toolbox.vgg import RELU3_3, RELU4_2, VggFeatures, get_vgg_features
from fontbench_baselines.agisnet import AgisNetConfig
from fontbench_baselines.agisnet.losses import (
    apply_random_blur,
    contextual_loss,
    least_squares_loss,
    sample_crop_pairs,
)
from fontbench_baselines.agisnet.networks import Discriminator, Network

# Adam is invariant to the loss scale. At this one, the texture's L1 has the short recipe's weight.
LOSS_SCALE = 1 / 200


@dataclass(frozen=True)
class LossWeights:
    """Each tuple is for the shape image and the texture image."""

    l1: tuple[float, float]
    contextual: tuple[float, float]
    local: float


PRETRAINING, FINETUNING = LossWeights((50, 100), (15, 25), 1), LossWeights((30, 150), (8, 25), 0.1)


@dataclass(frozen=True)
class Batch:
    content: Tensor
    references: Tensor  # stacked as channels
    real: Tensor  # the real samples of the discriminators
    targets: Tensor  # of the first samples; in fine-tuning, the rest of the batch has none


@dataclass(frozen=True)
class StyleState:
    network: Network
    style: list[Tensor]


class AgisNet(TrainableGenerator[StyleState, Batch]):
    capturable = True
    schedule = Schedule(images=20 * 2460 * 639, batch=100, average_decay=0)

    def __init__(self, config: AgisNetConfig, context: Context) -> None:
        super().__init__(config, context)
        if context.size.bit_count() != 1:
            raise UserError(f"agisnet cannot generate at {context.size} px; set data.size to a power of two")
        self.config = config
        self.shots = config.finetune_references if config.finetune_steps else config.shots
        self.contextual = config.contextual and context.pretrained_losses
        self.network = Network(config.width, context.size, config.shots)
        if config.finetune_steps:  # fine-tuning continues from the trained discriminators, so they are saved
            self.critics = self._build_discriminators()

    def _build_discriminators(self) -> nn.ModuleDict:
        return nn.ModuleDict(
            {name: Discriminator(self.config.width) for name in ("shape", "texture", "local")}
        )

    def _get_vgg(self) -> VggFeatures:
        return get_vgg_features((RELU3_3, RELU4_2), self.context.device)

    def adapt(self, references: References) -> StyleState:
        network = self.fine_tune(references) if self.config.finetune_steps else self.network
        images = references.images[torch.arange(self.config.shots) % len(references.images)]
        return StyleState(network, network.style_encoder(images.transpose(0, 1)))

    def generate(self, state: StyleState, characters: str) -> Tensor:
        content = state.network.content_encoder(self.context.content(characters))
        return state.network.decode(content, state.style)[1]

    @torch.enable_grad()
    def fine_tune(self, references: References) -> Network:
        """Half of each batch is references; the rest is seen characters that have only a content glyph."""
        config, seen = self.config, self.context.seen
        network = deepcopy(self.network).requires_grad_().train()
        discriminators = deepcopy(self.critics).requires_grad_().train()
        images, paired_count = references.images[: config.finetune_references], config.finetune_batch // 2
        optimisers = _build_optimisers(network, discriminators, 2e-5)
        for step_index in range(config.finetune_steps):
            for optimiser in optimisers.values():
                optimiser.param_groups[0]["lr"] = 2e-5 * min(
                    1, (1 - step_index / config.finetune_steps) / 0.6
                )
            indices = torch.randint(len(images), (config.finetune_batch, 1 + config.shots))
            characters = [references.characters[index] for index in indices[:paired_count, 0].tolist()]
            characters += [
                seen[index] for index in torch.randint(len(seen), (len(indices) - paired_count,)).tolist()
            ]
            real = images[indices[:, 0]]
            batch = Batch(
                self.context.content(characters), images[indices[:, 1:], 0], real, real[:paired_count]
            )
            self.update_networks(
                network, discriminators, batch, Step(len(indices), optimisers, self), FINETUNING
            )
        return network.eval()

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        self.critics = self._build_discriminators()
        if self.contextual:
            self.pretrained = self._get_vgg().pretrained
        return _build_optimisers(self.network, self.critics, 2e-4)

    def rate_scale(self, progress: float) -> float:
        return min(1, 2 * (1 - progress))

    def sample(self, data: TrainingData, step: Step) -> Batch:
        targets = data.draw_targets(step.batch)
        images = data.glyphs(data.draw_references(targets, self.config.shots))
        references = images[:, 0].unflatten(0, (step.batch, -1))
        target_images = data.glyphs(targets)
        return Batch(data.content(targets), references, target_images, target_images)

    def train_step(self, batch: Batch, step: Step) -> None:
        self.update_networks(self.network, self.critics, batch, step, PRETRAINING)

    def update_networks(
        self, network: Network, discriminators: nn.ModuleDict, batch: Batch, step: Step, weights: LossWeights
    ) -> None:
        shape, texture = network.decode(
            network.content_encoder(batch.content), network.style_encoder(batch.references)
        )
        losses = self._compute_supervised_losses(shape, texture, batch, step, weights)
        fake_inputs = {
            "shape": torch.cat([batch.content, shape], 1),
            "texture": torch.cat([batch.content, texture], 1),
            "local": sample_crop_pairs(texture),
        }
        for name, pairs in fake_inputs.items() if step.adversarial else ():
            weight = step.adversarial * (weights.local if name == "local" else 1)
            losses[name] = weight * least_squares_loss(discriminators[name](pairs), 1)
        losses = {name: LOSS_SCALE * loss for name, loss in losses.items()}
        losses["paired"] = step.paired_loss(texture, batch.real) + step.pixel_loss(shape, batch.real)
        step.update("generator", losses)
        if step.adversarial:
            step.update("discriminators", compute_discriminator_losses(discriminators, fake_inputs, batch))

    def _compute_supervised_losses(
        self, shape: Tensor, texture: Tensor, batch: Batch, step: Step, weights: LossWeights
    ) -> dict[str, Tensor]:
        targets, paired_fraction = batch.targets, len(batch.targets) / len(batch.real)
        outputs = {"shape": shape[: len(targets)], "texture": texture[: len(targets)]}
        losses = {
            f"{name}_l1": weight * signed_l1(outputs[name], targets)
            for name, weight in zip(outputs, weights.l1, strict=True)
        }
        if self.contextual:
            vgg, side = self._get_vgg(), step.side_samples
            target_features = vgg(targets[side])
            for name, weight in zip(outputs, weights.contextual, strict=True):
                layer_losses = map(contextual_loss, vgg(outputs[name][side]), target_features, strict=True)
                losses[f"{name}_contextual"] = weight * torch.stack(list(layer_losses)).sum()
        return {name: paired_fraction * loss for name, loss in losses.items()}


def compute_discriminator_losses(
    discriminators: nn.ModuleDict, fake_inputs: Mapping[str, Tensor], batch: Batch
) -> dict[str, Tensor]:
    pair, reference = torch.cat([batch.content, batch.real], 1), batch.references[:, :1]
    real = {"shape": pair, "texture": pair, "local": sample_crop_pairs(reference)}
    losses = {
        name: least_squares_loss(discriminators[name](real[name]), 1)
        + least_squares_loss(discriminators[name](fake.detach()), 0)
        for name, fake in fake_inputs.items()
    }
    return losses | {
        "blur": least_squares_loss(
            discriminators["local"](sample_crop_pairs(apply_random_blur(reference))), 0
        )
    }


def _build_optimisers(
    network: Network, discriminators: nn.ModuleDict, learning_rate: float
) -> dict[str, Optimizer]:
    return {
        "generator": Adam(network.parameters(), learning_rate),
        "discriminators": Adam(discriminators.parameters(), learning_rate),
    }
