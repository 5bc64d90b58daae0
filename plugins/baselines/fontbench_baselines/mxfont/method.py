"""MX-Font as a plugin."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from torch.optim import Optimizer

from fontbench.methods import Context, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.toolbox.adversarial import ProjectionDiscriminator, compute_projection_losses
from fontbench.toolbox.losses import call_frozen, signed_l1
from fontbench_baselines.common.localized import MapClassifier, Scales, build_published_optimisers
from fontbench_baselines.common.primitives import Primitives
from fontbench_baselines.mxfont import MXFontConfig
from fontbench_baselines.mxfont.losses import PADDING_ID, compute_hsic, matched_cross_entropy
from fontbench_baselines.mxfont.networks import Encoding, Network

FONT_HEAD, COMPONENT_HEAD = 0, 1


@dataclass(frozen=True)
class Batch:
    inputs: Tensor  # every sample's style glyphs, then every sample's content glyphs
    input_labels: tuple[Tensor, Tensor]  # face IDs and character IDs
    targets: Tensor
    labels: tuple[Tensor, Tensor]


class MXFont(TrainableGenerator[Scales, Batch]):
    capturable = True
    schedule = Schedule(images=800_000 * 8, batch=8, average_decay=0.999)

    def __init__(self, config: MXFontConfig, context: Context) -> None:
        super().__init__(config, context)
        self.config, self.shots = config, config.shots
        self.network = Network(config.width, config.expert_width, config.experts)

    def adapt(self, references: References) -> Scales:
        style = self.network(references.images[: self.config.shots]).style
        return Scales(*(maps.mean(0, keepdim=True) for maps in style))

    def generate(self, state: Scales, characters: str) -> Tensor:
        return self.network.decode(state, self.network(self.context.content(characters)).content)

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        primitives = Primitives(self.context.trees, data.characters)
        rows = [torch.tensor(sorted(set(primitives(character)))) for character in data.characters]
        self._component_ids = pad_sequence(rows, batch_first=True, padding_value=PADDING_ID).to(
            self.context.device
        )
        self.discriminator = ProjectionDiscriminator(self.config.width, len(data.faces), len(data.characters))
        self.classifier = MapClassifier(self.config.expert_width, len(data.faces), len(primitives))
        return build_published_optimisers(self.network, self.classifier, self.discriminator, 1e-3)

    def sample(self, data: TrainingData, step: Step) -> Batch:
        targets, source_count = data.draw_targets(step.batch), self.config.content_glyphs
        style_glyphs = data.draw_references(targets, self.config.style_glyphs)
        content_glyphs = [
            (style if style.aligned else source, character)
            for style, character in targets
            for source in data.draw_sources((style, character), source_count)
        ]
        side_targets = step.on_side(targets)
        sources = [
            style if side_targets[index // source_count] else None
            for index, (style, _) in enumerate(content_glyphs)
        ]
        input_glyphs = style_glyphs + content_glyphs
        return Batch(
            inputs=torch.cat([data.glyphs(style_glyphs), data.content(content_glyphs, sources)]),
            input_labels=(data.face_ids(input_glyphs), data.character_ids(input_glyphs)),
            targets=data.glyphs(targets),
            labels=(data.face_ids(targets), data.character_ids(targets)),
        )

    def train_step(self, batch: Batch, step: Step) -> None:
        batch_size, side, encoding = len(batch.targets), step.side_samples, self.network(batch.inputs)
        style_count = batch_size * self.config.style_glyphs
        style = Scales(
            *(maps[:style_count].unflatten(0, (batch_size, -1)).mean(1) for maps in encoding.style)
        )
        content = Scales(
            *(maps[style_count:].unflatten(0, (batch_size, -1)).mean(1) for maps in encoding.content)
        )
        fake = self.network.decode(style, content)
        losses = {"l1": 0.1 * signed_l1(fake, batch.targets), "paired": step.paired_loss(fake, batch.targets)}
        losses |= self.compute_independence_losses(encoding, style_count)

        def select_side_inputs(values: Tensor) -> Tensor:
            groups = values.tensor_split([style_count])
            return torch.cat([group.unflatten(0, (batch_size, -1))[side].flatten(0, 1) for group in groups])

        side_inputs = map(
            select_side_inputs, (encoding.style.last, encoding.content.last, *batch.input_labels)
        )
        losses["classes"] = self.compute_classification_loss(self.classifier, *side_inputs)
        if step.adversarial:
            losses |= compute_projection_losses(self.discriminator, fake, batch.targets, batch.labels, step)
            fake_encoding = step.average.get_submodule("network")(fake[side])
            outputs = (
                fake_encoding.style.last,
                fake_encoding.content.last,
                *(ids[side] for ids in batch.labels),
            )
            loss = self.compute_classification_loss(partial(call_frozen, self.classifier), *outputs)
            losses["output_classes"] = step.adversarial * loss
        step.update(("generator", "classifier"), losses)

    def compute_classification_loss(
        self,
        classify: Callable[..., Tensor],
        style: Tensor,
        content: Tensor,
        fonts: Tensor,
        characters: Tensor,
    ) -> Tensor:
        """Each expert's style half predicts the font, and its content half its matched component."""
        style, content = (self.network.split_by_expert(maps).flatten(0, 1) for maps in (style, content))
        font_loss = F.cross_entropy(classify(style, FONT_HEAD), fonts.repeat_interleave(self.config.experts))
        logits = classify(content, COMPONENT_HEAD).unflatten(0, (len(characters), -1))
        return font_loss + matched_cross_entropy(logits, self._component_ids[characters])

    def compute_independence_losses(self, encoding: Encoding, style_count: int) -> dict[str, Tensor]:
        def pool_experts(maps: Tensor) -> Tensor:
            return self.network.split_by_expert(maps.mean((2, 3))).transpose(0, 1)

        experts = pool_experts(encoding.features.last)
        first, second = torch.triu_indices(len(experts), len(experts), 1, device=experts.device)
        halves = [
            compute_hsic(*pair).sum()
            for style, content in zip(encoding.style, encoding.content, strict=True)
            for pair in zip(
                *(pool_experts(half).tensor_split([style_count], 1) for half in (style, content)), strict=True
            )
        ]
        return {
            "expert_hsic": compute_hsic(experts[first], experts[second]).sum(),
            "half_hsic": torch.stack(halves).sum(),
        }
