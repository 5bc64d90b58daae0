"""DM-Font as a plugin."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Optimizer

from fontbench.errors import UserError
from fontbench.glyphs.tensors import on_device
from fontbench.methods import Context, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.toolbox.adversarial import ProjectionDiscriminator, compute_projection_losses
from fontbench.toolbox.layers import split_into_batches
from fontbench.toolbox.losses import call_frozen, signed_l1
from fontbench_baselines.common.localized import MapClassifier, Scales, build_published_optimisers
from fontbench_baselines.dmfont import DMFontConfig
from fontbench_baselines.dmfont.memory import DynamicMemory, build_keys
from fontbench_baselines.dmfont.networks import Network
from fontbench_baselines.dmfont.sampling import Sampler
from fontbench_baselines.dmfont.slots import COMPONENT_COUNT, SLOT_COUNT, is_syllable, split_syllables

log = logging.getLogger(__name__)
DISCRIMINATOR_MULTIPLIERS = 16, 32, 32


@dataclass(frozen=True)
class StyleState:
    dynamic: DynamicMemory  # one entry for each component that the references cover
    persistent: Tensor  # the transformed map of every component


@dataclass(frozen=True)
class Batch:
    references: Tensor  # one for each sample and slot in turn
    reference_components: Tensor
    targets: Tensor  # `model.targets` for each sample in turn; the last sample may have fewer
    target_components: Tensor
    labels: tuple[Tensor, Tensor]


class DMFont(TrainableGenerator[StyleState, Batch]):
    capturable = True
    schedule = Schedule(images=300_000 * 24, batch=24, average_decay=0.999)

    def __init__(self, config: DMFontConfig, context: Context) -> None:
        super().__init__(config, context)
        self._seen_components = set(split_syllables(context.seen).flat)  # refuses any other script
        self.config, self.network = config, Network(config, context.size)
        self._logged_counts: set[int] = set()

    def get_components(self, characters: Iterable[str]) -> Tensor:
        return on_device(torch.from_numpy(split_syllables("".join(characters))), self.context.device)

    def adapt(self, references: References) -> StyleState:
        indices = [index for index, character in enumerate(references.characters) if is_syllable(character)]
        if not indices:
            raise UserError("dmfont reads only references that are Hangul syllables, and there is none")
        keys = self.get_components(references.characters[index] for index in indices).flatten()
        encodings = map(self.network.encoder, split_into_batches(references.images[indices]))
        memory = DynamicMemory(keys, Scales(*map(torch.cat, zip(*encodings, strict=True))))
        covered = keys.unique()
        self._log_coverage(len(indices), len(self._seen_components.difference(covered.tolist())))
        persistent = self.network.persistent_memory(torch.arange(COMPONENT_COUNT, device=keys.device))
        return StyleState(DynamicMemory(covered, memory.read(covered)), persistent)

    def _log_coverage(self, reference_count: int, uncovered_count: int) -> None:
        """Once for each count, and not for the subsets of test-time tuning."""
        if uncovered_count and uncovered_count not in self._logged_counts and not torch.is_grad_enabled():
            self._logged_counts.add(uncovered_count)
            log.info(
                "dmfont: %d references lack %d of %d components, which come from the content font",
                reference_count,
                uncovered_count,
                len(self._seen_components),
            )

    def generate(self, state: StyleState, characters: str) -> Tensor:
        components = self.get_components(characters).flatten()
        dynamic, is_covered = state.dynamic.read(components), torch.isin(components, state.dynamic.keys)
        if not is_covered.all():
            fallback = self.network.encoder(self.context.content.drawn(characters))
            mask = is_covered.view(-1, 1, 1, 1)
            dynamic = Scales(*(torch.where(mask, a, b) for a, b in zip(dynamic, fallback, strict=True)))
        return self.network.decoder(dynamic, state.persistent[components])

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        width = self.config.width
        self.discriminator = ProjectionDiscriminator(
            width, len(data.faces), len(data.characters), DISCRIMINATOR_MULTIPLIERS
        )
        self.classifier = MapClassifier(width, COMPONENT_COUNT)
        self._sampler = Sampler(data)
        return build_published_optimisers(self.network, self.classifier, self.discriminator, 8e-4)

    def sample(self, data: TrainingData, step: Step) -> Batch:
        styles = data.draw_styles(math.ceil(step.batch / self.config.targets))
        episodes = [self._sampler.sample_episode(style, self.config.targets) for style in styles]
        references = [glyph for glyphs, _ in episodes for glyph in glyphs]
        targets = [glyph for _, glyphs in episodes for glyph in glyphs][: step.batch]
        return Batch(
            references=data.glyphs(references),
            reference_components=self.get_components(character for _, character in references),
            targets=data.glyphs(targets),
            target_components=self.get_components(character for _, character in targets),
            labels=(data.face_ids(targets), data.character_ids(targets)),
        )

    def generate_targets(self, batch: Batch) -> tuple[Tensor, Scales]:
        """The outputs, and the references' encodings. Each sample is a font of its own in the memory."""
        device, encodings = batch.targets.device, self.network.encoder(batch.references)
        reference_fonts = torch.arange(len(batch.references), device=device) // SLOT_COUNT
        target_fonts = torch.arange(len(batch.targets), device=device) // self.config.targets
        memory = DynamicMemory(build_keys(reference_fonts, batch.reference_components), encodings)
        dynamic = memory.read(build_keys(target_fonts, batch.target_components))
        persistent = self.network.persistent_memory(batch.target_components.flatten())
        return self.network.decoder(dynamic, persistent), encodings

    def compute_output_classification_loss(self, fake: Tensor, batch: Batch, step: Step) -> Tensor:
        """Its gradient reaches the generator only through the image."""
        last = step.average.get_submodule("network.encoder")(fake[step.side_samples]).last
        return _compute_component_loss(
            call_frozen(self.classifier, last), batch.target_components[step.side_samples]
        )

    def train_step(self, batch: Batch, step: Step) -> None:
        fake, encodings = self.generate_targets(batch)
        losses = {
            "l1": 0.1 * signed_l1(fake, batch.targets),
            "paired": step.paired_loss(fake, batch.targets),
            "components": _compute_component_loss(
                self.classifier(encodings.last), batch.reference_components
            ),
        }
        if step.adversarial:
            losses |= compute_projection_losses(self.discriminator, fake, batch.targets, batch.labels, step)
            losses["output_components"] = step.adversarial * self.compute_output_classification_loss(
                fake, batch, step
            )
        step.update(("generator", "classifier"), losses)


def _compute_component_loss(logits: Tensor, components: Tensor) -> Tensor:
    return 0.1 * F.cross_entropy(logits, components.flatten())
