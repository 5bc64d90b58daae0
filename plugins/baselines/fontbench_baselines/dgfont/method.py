"""DG-Font as a plugin. CF-Font builds on this class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer, RMSprop

from fontbench.errors import UserError
from fontbench.glyphs.warp import warp_glyphs
from fontbench.methods import Context, References, Schedule, Step, Style, TrainableGenerator, TrainingData
from fontbench.methods.training_data import Glyph
from fontbench.toolbox.adversarial import compute_r1_penalty, hinge_loss
from fontbench.toolbox.layers import signed, split_into_batches
from fontbench.toolbox.losses import signed_l1
from fontbench_baselines.common.layout import (
    LayoutBatch,
    LayoutTransformer,
    warp_training_content,
)
from fontbench_baselines.dgfont import DeformableGanConfig, DGFontConfig
from fontbench_baselines.dgfont.discriminator import Discriminator
from fontbench_baselines.dgfont.networks import CODE_SIZE, ContentEncoder, Decoder, Features, StyleEncoder


@dataclass(frozen=True)
class Batch:
    content: tuple[Tensor, ...]  # what `load_content` returns and `encode_content` reads
    sources: Tensor  # the glyphs that the side samples' content was taken from
    source_fonts: Tensor
    references: Tensor
    reference_fonts: Tensor
    targets: Tensor  # read only if the recipe adds a paired loss
    layout: LayoutBatch | None


class DeformableGan[State](TrainableGenerator[State, Batch]):
    """The networks and the step that DG-Font and CF-Font share."""

    capturable = True
    layout: LayoutTransformer | None

    def __init__(
        self, config: DeformableGanConfig, context: Context, *, layout_transform: bool = False
    ) -> None:
        super().__init__(config, context)
        self.width = config.width
        self.content_encoder = ContentEncoder(config.width, max_kernel=config.max_kernel)
        self.decoder = Decoder(config.width, max_kernel=config.max_kernel)
        self.style_encoder = StyleEncoder(config.width)
        self.layout = LayoutTransformer(CODE_SIZE) if layout_transform else None

    def compute_codes(self, references: Tensor) -> Tensor:
        return torch.cat([self.style_encoder(images) for images in split_into_batches(references)])

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        self.discriminator = Discriminator(self.width, self.context.size, len(data.faces))
        generator = nn.ModuleList(filter(None, (self.content_encoder, self.decoder, self.layout)))
        return {
            "generator": RMSprop(generator.parameters(), 1e-4, weight_decay=1e-4),
            "style": Adam(self.style_encoder.parameters(), 1e-4, weight_decay=1e-3),
            "discriminator": RMSprop(self.discriminator.parameters(), 1e-4, weight_decay=1e-4),
        }

    def sample(self, data: TrainingData, step: Step) -> Batch:
        targets = data.draw_targets(step.batch)
        if self.layout is not None and not step.paired:
            raise UserError("model.layout_transform=true needs a recipe with pairs, such as recipe=short")
        if step.paired:
            sources = [
                (style if style.aligned else self.sample_source((style, character), data, step), character)
                for style, character in targets
            ]
            references = data.draw_references(targets, 1)
        else:
            sources, references = targets, [targets[index] for index in data.random.permutation(len(targets))]
        source_images = data.glyphs(sources)
        return Batch(
            content=self.load_content(sources, data, step),
            sources=source_images,
            source_fonts=data.face_ids(sources),
            references=data.glyphs(references),
            reference_fonts=data.face_ids(references),
            targets=data.glyphs(targets) if step.paired else source_images,
            layout=None if self.layout is None else LayoutBatch.load(data, targets),
        )

    def sample_source(self, target: Glyph, data: TrainingData, step: Step) -> Style:
        """With a layout transform, the content font supplies all content, and the target is reconstructed."""
        return data.draw_sources(target, 1)[0] if self.layout is None else target[0]

    def load_content(self, sources: list[Glyph], data: TrainingData, step: Step) -> tuple[Tensor, ...]:
        styles = [style for style, _ in sources]
        return (data.content(sources, step.on_side(styles) if step.paired else styles),)

    def encode_content(self, batch: Batch, step: Step) -> Features:
        return self.content_encoder(*batch.content)

    def compute_reconstruction_loss(self, output: Tensor, target: Tensor) -> Tensor:
        return 0.1 * signed_l1(output, target)

    def uses_content_consistency(self, step: Step) -> bool:
        return True

    def train_step(self, batch: Batch, step: Step) -> None:
        side, batch_size = step.side_samples, len(batch.references)
        codes, losses = self.style_encoder(torch.cat([batch.references, batch.sources[side]])), {}
        if self.layout is not None and batch.layout is not None:
            images, losses["layout"] = warp_training_content(
                batch.content[0], batch.layout, self.layout(codes[:batch_size]), batch.targets
            )
            batch = replace(batch, content=(images,))
        content = self.encode_content(batch, step)
        fake, offsets = self.decoder(content, codes[:batch_size])
        reconstruction, _ = self.decoder(Features(*(maps[side] for maps in content)), codes[batch_size:])
        losses["l1"] = self.compute_reconstruction_loss(reconstruction, batch.sources[side])
        if self.uses_content_consistency(step):
            difference = self.content_encoder(fake[side]).bottleneck - content.bottleneck[side]
            losses["content"] = 0.1 * difference.abs().float().mean()
        losses["offset"] = 0.5 * offsets
        if step.paired:
            losses["paired"] = step.paired_loss(fake, batch.targets)
        if step.adversarial:
            step.update("discriminator", self.compute_discriminator_losses(batch, fake.detach(), side))
            fonts = torch.cat([batch.reference_fonts, batch.source_fonts[side]])
            logits = self.discriminator(signed(torch.cat([fake, reconstruction])), fonts)
            losses["adversarial"] = -step.adversarial * (
                logits[:batch_size].mean() + logits[batch_size:].mean()
            )
        step.update(("generator", "style"), losses)

    def compute_discriminator_losses(self, batch: Batch, fake: Tensor, side: slice) -> dict[str, Tensor]:
        images = signed(torch.cat([batch.references, fake]))
        hinge = hinge_loss(*self.discriminator(images, batch.reference_fonts.repeat(2)).chunk(2))
        real = signed(batch.references[side]).requires_grad_()
        penalty = compute_r1_penalty(self.discriminator(real, batch.reference_fonts[side]).sum(), real)
        return {"hinge": hinge, "r1": 10 * penalty}


@dataclass(frozen=True)
class StyleState:
    code: Tensor
    layout_matrix: Tensor | None


class DGFont(DeformableGan[StyleState]):
    schedule = Schedule(images=250_000 * 32, batch=32, average_decay=0.999)

    def __init__(self, config: DGFontConfig, context: Context) -> None:
        super().__init__(config, context, layout_transform=config.layout_transform)

    def adapt(self, references: References) -> StyleState:
        codes = self.compute_codes(references.images)
        return StyleState(
            codes.mean(0, keepdim=True), None if self.layout is None else self.layout(codes).mean(0)
        )

    def generate(self, state: StyleState, characters: str) -> Tensor:
        content = self.context.content(characters)
        if state.layout_matrix is not None:
            content = warp_glyphs(content, state.layout_matrix)
        return self.decoder(self.content_encoder(content), state.code)[0]
