"""LF-Font as a plugin."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Optimizer

from fontbench.glyphs.tensors import on_device
from fontbench.methods import Context, Phase, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.toolbox.adversarial import ProjectionDiscriminator, compute_projection_losses
from fontbench.toolbox.losses import call_frozen, signed_l1
from fontbench_baselines.common.localized import (
    MapClassifier,
    Scales,
    build_published_optimisers,
    mix_encodings,
)
from fontbench_baselines.common.primitives import Primitives
from fontbench_baselines.lffont import LFFontConfig
from fontbench_baselines.lffont.networks import Network, build_mean_matrix
from fontbench_baselines.lffont.sampling import Episode, Sampler

FACTORISED_PHASE = "factorised"


@dataclass(frozen=True)
class Batch:
    episode: Episode
    references: Tensor
    content: Tensor
    targets: Tensor
    labels: tuple[Tensor, Tensor]


class LFFont(TrainableGenerator[Scales, Batch]):
    schedule = Schedule(
        images=800_000 * 32 + 50_000 * 18,
        batch=32,
        average_decay=0.999,
        phases=(
            Phase("localised", 800_000 * 32, short_weight=1),
            Phase(FACTORISED_PHASE, 50_000 * 18, short_weight=2),
        ),
    )
    factorised: Tensor

    def __init__(self, config: LFFontConfig, context: Context) -> None:
        super().__init__(config, context)
        self.config, self.shots = config, config.shots
        self.primitives = Primitives(context.trees, context.seen)
        self.network = Network(config.width, len(self.primitives), config.rank)
        self.register_buffer("factorised", torch.tensor(False))

    def adapt(self, references: References) -> Scales:
        """The mean encoding of the references, from which the font's factors follow."""
        components = [self.primitives(character) for character in references.characters[: self.config.shots]]
        encodings = self.network.component_encoder(references.images[: self.config.shots], components)
        return Scales(*(maps.float().mean(0, keepdim=True) for maps in encodings))

    def generate(self, state: Scales, characters: str) -> Tensor:
        return self.network.decode(self.context.content(characters), self.compute_style(state, characters))

    def compute_style(self, font: Scales, characters: str) -> Scales:
        if not self.factorised:
            # Only previews get here: phase 1 cannot style a component that no reference has.
            return Scales(*(maps.expand(len(characters), -1, -1, -1) for maps in font))
        # The component factors come from the source glyph, which the released inference script omits.
        return self.network.multiply_factors(
            font, self._encode_sources(self.context.content(characters), characters)[1]
        )

    def _encode_sources(self, images: Tensor, characters: Sequence[str]) -> tuple[Scales, Scales]:
        """Each source glyph's encodings under its components, and their mean for each glyph."""
        components = [self.primitives(character) for character in characters]
        encodings = self.network.component_encoder(images, components)
        glyph_indices = [index for index, component_ids in enumerate(components) for _ in component_ids]
        return encodings, mix_encodings(build_mean_matrix(range(len(characters)), glyph_indices), encodings)

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        self.discriminator = ProjectionDiscriminator(self.config.width, len(data.faces), len(data.characters))
        self.classifier = MapClassifier(self.config.width, len(self.primitives))
        self._sampler = Sampler(data, self.primitives)
        return build_published_optimisers(self.network, self.classifier, self.discriminator, 8e-4)

    def begin_phase(self, data: TrainingData, step: Step) -> None:
        self.factorised.fill_(step.phase == FACTORISED_PHASE)
        step.optimisers["generator"].state.clear()

    def sample(self, data: TrainingData, step: Step) -> Batch:
        is_across_fonts = step.phase == FACTORISED_PHASE and not self.config.train_on_source
        episode = (
            self._sampler.sample_across_fonts if is_across_fonts else self._sampler.sample_within_fonts
        )(step.batch)
        labels = data.face_ids(episode.targets), data.character_ids(episode.targets)
        return Batch(
            episode,
            data.glyphs(episode.references),
            data.content(episode.targets),
            data.glyphs(episode.targets),
            labels,
        )

    def encode_styles(self, batch: Batch, factorised: bool) -> tuple[Scales, dict[str, Tensor]]:
        """Each target's style maps, and the losses that train the encodings behind them."""
        targets, network = batch.episode.targets, self.network
        components = [self.primitives(character) for _, character in batch.episode.references]
        encodings = network.component_encoder(batch.references, components)
        fonts: list[Hashable] = [
            style
            for (style, _), component_ids in zip(batch.episode.references, components, strict=True)
            for _ in component_ids
        ]
        ids = [component for component_ids in components for component in component_ids]
        if not factorised:
            keys = list(zip(fonts, ids, strict=True))
            rows = [
                build_mean_matrix([(style, part) for part in self.primitives(c)], keys).mean(0)
                for style, c in targets
            ]
            styles = mix_encodings(torch.stack(rows), encodings)
            return styles, {"components": _compute_component_loss(self.classifier(encodings.last), ids)}

        losses = {
            "components": _compute_component_loss(
                self.classifier(network.reconstruct_from_factors(encodings.last)), ids
            )
        }
        font_encodings = mix_encodings(build_mean_matrix([style for style, _ in targets], fonts), encodings)
        if self.config.train_on_source:
            sources, component_encodings = self._encode_sources(batch.content, [c for _, c in targets])
            encodings = Scales(*map(torch.cat, zip(encodings, sources, strict=True)))
            ids += [part for _, c in targets for part in self.primitives(c)]
            fonts += ["source"] * len(sources.last)
        else:
            rows = [build_mean_matrix(self.primitives(c), ids).mean(0) for _, c in targets]
            component_encodings = mix_encodings(torch.stack(rows), encodings)
        losses["consistency"] = network.compute_consistency_loss(encodings, fonts, ids)
        return network.multiply_factors(font_encodings, component_encodings), losses

    def compute_output_classification_loss(self, fake: Tensor, batch: Batch, step: Step) -> Tensor:
        """Its gradient reaches the generator only through the image."""
        side, ema_network = step.side_samples, step.average.get_submodule("network")
        assert isinstance(ema_network, Network)
        components = [self.primitives(character) for _, character in batch.episode.targets[side]]
        last = ema_network.component_encoder(fake[side], components).last
        if step.phase == FACTORISED_PHASE:
            last = ema_network.reconstruct_from_factors(last)
        return _compute_component_loss(
            call_frozen(self.classifier, last), [c for component_ids in components for c in component_ids]
        )

    def train_step(self, batch: Batch, step: Step) -> None:
        styles, losses = self.encode_styles(batch, step.phase == FACTORISED_PHASE)
        fake = self.network.decode(batch.content, styles)
        losses |= {
            "l1": 0.1 * signed_l1(fake, batch.targets),
            "paired": step.paired_loss(fake, batch.targets),
        }
        if step.adversarial:
            losses |= compute_projection_losses(self.discriminator, fake, batch.targets, batch.labels, step)
            losses["output_components"] = step.adversarial * self.compute_output_classification_loss(
                fake, batch, step
            )
        step.update(("generator", "classifier"), losses)


def _compute_component_loss(logits: Tensor, ids: list[int]) -> Tensor:
    return 0.1 * F.cross_entropy(logits, on_device(ids, logits.device))
