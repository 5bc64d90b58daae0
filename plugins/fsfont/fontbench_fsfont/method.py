"""FSFont as a plugin: its sampling, training step and generation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from fontbench.glyphs.tensors import on_device
from fontbench.methods import Context, Lookup, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.protocol.reference_set import select_references
from fontbench.toolbox.adversarial import ProjectionDiscriminator, compute_two_branch_loss
from fontbench.toolbox.layers import signed, split_into_batches
from fontbench.toolbox.losses import signed_l1
from fontbench_fsfont import FSFontConfig
from fontbench_fsfont.mapping import ReferenceMapping
from fontbench_fsfont.network import Network, list_feature_maps
from fontbench_fsfont.sam import StyleAggregation


@dataclass(frozen=True)
class StyleState:
    characters: str
    keys_values: Tensor  # one entry for each reference


@dataclass(frozen=True)
class Batch:
    content: Tensor
    targets: Tensor
    references: Tensor  # k for each target in turn
    fonts: Tensor
    characters: Tensor


class FSFont(TrainableGenerator[StyleState, Batch]):
    capturable = True
    schedule = Schedule(images=500_000 * 32, batch=32, average_decay=0.9, is_step_based=True)

    def __init__(self, config: FSFontConfig, context: Context) -> None:
        super().__init__(config, context)
        self.config, self.shots = config, config.shots
        self.network = Network(config)
        self._mappings: dict[str, ReferenceMapping] = {}

    def map_references(self, target: str, available: str, seed: int = 0) -> str:
        if available not in self._mappings:
            context = self.context
            self._mappings[available] = ReferenceMapping(
                available, context.trees, self.config.shots, context.mapping
            )
        mapping = self._mappings[available]
        return (
            mapping.get_best(target)
            if self.config.reference_selection
            else mapping.sample_random(target, seed)
        )

    def adapt(self, references: References) -> StyleState:
        encoded = [self.network.encode_references(images) for images in split_into_batches(references.images)]
        return StyleState(references.characters, torch.cat(encoded))

    def _gather_keys_values(self, state: StyleState, characters: str) -> Tensor:
        rows = [
            state.characters.index(r) for c in characters for r in self.map_references(c, state.characters)
        ]
        keys_values = state.keys_values.index_select(0, on_device(rows, self.context.device))
        return keys_values.unflatten(0, (len(characters), -1))

    def generate(self, state: StyleState, characters: str) -> Tensor:
        network = self.network
        content = network.encode_content(self.context.content(characters))
        return network.decode(network.aggregate_style(content, self._gather_keys_values(state, characters)))

    def lookup(self, state: StyleState, character: str) -> Lookup:
        references, sam = self.map_references(character, state.characters), self.network.aggregation
        if not isinstance(sam, StyleAggregation):
            return Lookup(references)
        content = self.network.encode_content(self.context.content(character))
        (weights,) = sam.compute_attention_weights(content, self._gather_keys_values(state, character))
        return Lookup(references, weights.float().mean(0).view(*content.shape[2:], -1, *content.shape[2:]))

    def feature_maps(self, content: Tensor, references: Tensor) -> Mapping[str, Sequence[Tensor]]:
        return {
            "content": list_feature_maps(self.network.content_encoder, signed(content)),
            "references": list_feature_maps(self.network.reference_encoder, signed(references)),
        }

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        self.discriminator = ProjectionDiscriminator(self.config.width, len(data.faces), len(data.characters))
        for table in (*self.discriminator.fonts.parameters(), *self.discriminator.characters.parameters()):
            nn.init.xavier_uniform_(table)  # Paddle's default; at PyTorch's scale of 1 they hardly train
        self._available_by_face = [
            [
                face.filter_available(references) or face.characters[: len(references)]
                for references in self._reference_sets
            ]
            for face in data.faces
        ]
        config = self.config
        betas = config.beta1, config.beta2
        return {
            "generator": Adam(self.network.parameters(), 2e-4, betas),
            "discriminator": Adam(self.discriminator.parameters(), config.discriminator_rate, betas),
        }

    @cached_property
    def _reference_sets(self) -> list[str]:
        """The protocol's set, and others that its algorithm selects from shuffled seen characters."""
        context = self.context
        extra_count = 0 if context.mapping else self.config.reference_sets - 1
        orders = (
            "".join(Random(seed).sample(context.seen, len(context.seen))) for seed in range(extra_count)
        )
        capacity = len(context.reference_set)
        return [
            context.reference_set,
            *(select_references(order, context.trees, capacity) for order in orders),
        ]

    def rate_scale(self, progress: float) -> float:
        return 0.95 ** int(50 * progress)  # every 10,000 of 500,000 steps

    def sample(self, data: TrainingData, step: Step) -> Batch:
        targets, seed = data.draw_targets(step.batch), int(data.random.integers(2**32))
        set_indices = data.random.integers(len(self._reference_sets), size=step.batch)
        references = [
            (style, reference)
            for (style, character), index in zip(targets, set_indices, strict=True)
            for reference in self.map_references(character, self._available_by_face[style.face][index], seed)
        ]
        images = data.glyphs(targets + references)
        return Batch(
            content=data.content(targets),
            targets=images[: step.batch],
            references=images[step.batch :],
            fonts=data.face_ids(targets),
            characters=data.character_ids(targets),
        )

    def generate_branches(self, batch: Batch, reconstructed: slice) -> tuple[Tensor, ...]:
        """The targets from their mapped references, then those in `reconstructed` from themselves alone."""
        network, count = self.network, len(batch.references)
        encoded = network.encode_references(torch.cat([batch.references, batch.targets[reconstructed]]))
        content = network.encode_content(batch.content)
        features = [network.aggregate_style(content, encoded[:count].unflatten(0, (len(content), -1)))]
        if len(encoded) > count:
            features.append(network.aggregate_style(content[reconstructed], encoded[count:, None]))
        return network.decode(torch.cat(features)).split(len(content))

    def train_step(self, batch: Batch, step: Step) -> None:
        side = step.side_samples if self.config.self_reconstruction else slice(0)
        output, *reconstructions = self.generate_branches(batch, side)
        losses = {
            "l1": 0.1 * signed_l1(output, batch.targets),
            "paired": step.paired_loss(output, batch.targets),
        }
        for reconstruction in reconstructions:
            losses["l1"] = losses["l1"] + 0.1 * signed_l1(reconstruction, batch.targets[side])
            losses["reconstruction"] = step.pixel_loss(reconstruction, batch.targets[side])
        if step.adversarial:
            fakes = torch.cat([output, *reconstructions])
            losses["adversarial"] = compute_two_branch_loss(
                self.discriminator,
                fakes,
                batch.targets,
                (batch.fonts, batch.characters),
                step,
                add_before_hinge=self.config.add_fakes_before_hinge,
            )
        step.update("generator", losses)
