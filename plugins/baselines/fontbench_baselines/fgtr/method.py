"""The FGTr reconstruction as a plugin, with the module that keeps the best of several candidates (AGM)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import Adam, AdamW, Optimizer

from fontbench.glyphs.store import FaceGlyphs
from fontbench.glyphs.tensors import to_tensor
from fontbench.glyphs.warp import warp_glyphs
from fontbench.methods import Context, Phase, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.toolbox.adversarial import hinge_loss
from fontbench.toolbox.layers import split_into_batches
from fontbench.toolbox.losses import signed_l1
from fontbench_baselines.common.layout import (
    LayoutBatch,
    LayoutTransformer,
    warp_training_content,
)
from fontbench_baselines.fgtr import FGTrConfig
from fontbench_baselines.fgtr.blocks import to_feature_maps
from fontbench_baselines.fgtr.networks import PATCH_SIZE, Decoder, Discriminator, Encoder

ADVERSARIAL_PHASE = "adversarial"
LR_WARMUP_FRACTION = 0.02
MEAN_FEATURE_FACE_COUNT = 4  # each costs an encoder pass per character


@dataclass(frozen=True)
class Batch:
    content: Tensor
    references: Tensor
    targets: Tensor
    fonts: Tensor
    characters: Tensor
    layout: LayoutBatch | None


class FGTr(TrainableGenerator[list[Tensor], Batch]):
    """A font's state is its references' tokens at each scale."""

    capturable = True
    schedule = Schedule(
        images=200_000 * 32,
        batch=32,
        average_decay=0.999,
        phases=(Phase("reconstruction", 0.2), Phase(ADVERSARIAL_PHASE, 0.8)),
    )

    def __init__(self, config: FGTrConfig, context: Context) -> None:
        super().__init__(config, context)
        self.config, self.shots = config, config.shots
        self.style_encoder = Encoder(config, context.size)
        self.content_encoder = Encoder(config, context.size)
        self.decoder = Decoder(config)
        # Part of the generator, since AGM uses it.
        self.discriminator = Discriminator(min(32, config.width // 2), len(context.training_faces))
        deepest_feature_count = (context.size // (8 * PATCH_SIZE)) ** 2 * config.stage_widths[-1]
        self.layout = LayoutTransformer(deepest_feature_count) if config.layout_transform else None
        self._mean_feature_cache: dict[str, Tensor] = {}

    def adapt(self, references: References) -> list[Tensor]:
        return self.style_encoder(references.images[: self.config.shots])

    def generate(self, state: list[Tensor], characters: str) -> Tensor:
        if self.config.agm:
            candidates = self.generate_candidates(state, characters)
            scores = torch.stack([self.score_candidates(images, characters) for images in candidates])
            return candidates[scores.argmax(0), torch.arange(len(characters))]
        style = [tokens.mean(0, keepdim=True) for tokens in state]
        return self.decoder(self._encode_content(self.context.content(characters), state), style)

    def _encode_content(self, images: Tensor, state: list[Tensor]) -> list[Tensor]:
        if self.layout is not None:
            images = warp_glyphs(images, self.layout(self._flatten_style(state)).mean(0))
        return self.content_encoder(images)

    def _flatten_style(self, style: list[Tensor]) -> Tensor:
        return self.style_encoder.norm(style[-1]).flatten(1)

    def generate_candidates(self, state: list[Tensor], characters: str) -> Tensor:
        """[content fonts x references, glyphs, 1, size, size]."""
        images = []
        for font in range(self.config.content_fonts):
            content_images = torch.cat(
                [self._load_content_images(c, [self._list_content_fonts(c)[font]]) for c in characters]
            )
            content = self._encode_content(content_images, state)
            for style in zip(*state, strict=True):
                images.append(self.decoder(content, [tokens[None] for tokens in style]))
        return torch.stack(images)

    def score_candidates(self, images: Tensor, characters: str) -> Tensor:
        """Confidence plus content similarity, each in [0, 1]."""
        content = self.content_encoder.pool_tokens(
            self.content_encoder(self.context.content.convert_images(images))
        )
        similarity = F.cosine_similarity(content, self.compute_mean_features(characters))
        return self.discriminator(images)[:, 0].sigmoid() + (1 + similarity) / 2

    def compute_mean_features(self, characters: str) -> Tensor:
        """The mean content features: over training faces for a seen character, else over content fonts."""
        cache, context, encoder = self._mean_feature_cache, self.context, self.content_encoder
        images = {}
        for character in dict.fromkeys(c for c in characters if c not in cache):
            faces = [
                face for face in context.training_faces if character in face and character in context.seen
            ]
            stride = max(1, len(faces) // MEAN_FEATURE_FACE_COUNT)  # spreads the sample over the faces
            images[character] = self._load_content_images(
                character, faces[::stride][:MEAN_FEATURE_FACE_COUNT] or self._list_content_fonts(character)
            )
        if images:
            batches = split_into_batches(torch.cat(list(images.values())))
            features = F.normalize(torch.cat([encoder.pool_tokens(encoder(batch)) for batch in batches]))
            groups = features.split(list(map(len, images.values())))
            cache.update(zip(images, (group.mean(0) for group in groups), strict=True))
        return torch.stack([cache[character] for character in characters])

    def _list_content_fonts(self, character: str) -> list[FaceGlyphs]:
        faces = [
            self.context.content.glyphs,
            *(face for face in self.context.training_faces if character in face),
        ]
        return [faces[index % len(faces)] for index in range(self.config.content_fonts)]

    def _load_content_images(self, character: str, faces: list[FaceGlyphs]) -> Tensor:
        glyphs = [self.context.content.convert_pixels(face.read(character)[0]) for face in faces]
        return to_tensor(np.stack(glyphs), self.context.device)

    def feature_maps(self, content: Tensor, references: Tensor) -> Mapping[str, Sequence[Tensor]]:
        encoded = {"content": self.content_encoder(content), "style": self.style_encoder(references)}
        return {name: list(map(to_feature_maps, stages)) for name, stages in encoded.items()}

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        self.classifiers = nn.ModuleList(
            nn.Linear(self.config.stage_widths[-1], len(classes)) for classes in (data.faces, data.characters)
        )
        networks = self.style_encoder, self.content_encoder, self.decoder, self.classifiers, self.layout
        parameters = [
            parameter for network in networks if network is not None for parameter in network.parameters()
        ]
        groups = [
            {"params": [parameter for parameter in parameters if parameter.ndim > 1], "weight_decay": 0.05},
            {"params": [parameter for parameter in parameters if parameter.ndim <= 1], "weight_decay": 0.0},
        ]
        return {
            "generator": AdamW(groups, 2e-4, (0.9, 0.99)),
            "discriminator": Adam(self.discriminator.parameters(), 2e-4, (0.0, 0.99)),
        }

    def rate_scale(self, progress: float) -> float:
        return min(0.01 + progress / LR_WARMUP_FRACTION, (1 + math.cos(math.pi * progress)) / 2)

    def sample(self, data: TrainingData, step: Step) -> Batch:
        targets = data.draw_targets(step.batch)
        sources = [data.draw_sources(target, 1)[0] for target in targets] if self.layout is None else []
        return Batch(
            content=data.content(targets, step.on_side(sources)),
            references=data.glyphs(data.draw_references(targets, 1)),
            targets=data.glyphs(targets),
            fonts=data.face_ids(targets),
            characters=data.character_ids(targets),
            layout=None if self.layout is None else LayoutBatch.load(data, targets),
        )

    def train_step(self, batch: Batch, step: Step) -> None:
        style, content_images, losses = self.style_encoder(batch.references), batch.content, {}
        if self.layout is not None and batch.layout is not None:
            content_images, losses["layout"] = warp_training_content(
                batch.content, batch.layout, self.layout(self._flatten_style(style)), batch.targets
            )
        content = self.content_encoder(content_images)
        fake = self.decoder(content, style)
        font_logits = self.classifiers[0](self.style_encoder.pool_tokens(style))
        character_logits = self.classifiers[1](self.content_encoder.pool_tokens(content))
        losses |= {
            "l1": signed_l1(fake, batch.targets),
            "font": 0.05 * F.cross_entropy(font_logits, batch.fonts),
            "character": 0.05 * F.cross_entropy(character_logits, batch.characters),
            "paired": step.paired_loss(fake, batch.targets),
        }
        if step.adversarial and step.phase == ADVERSARIAL_PHASE:
            logits = self.discriminator(torch.cat([batch.targets, fake.detach()]), batch.fonts.repeat(2))
            step.update("discriminator", {"hinge": hinge_loss(*logits.chunk(2))})
            losses["adversarial"] = -0.02 * step.adversarial * self.discriminator(fake, batch.fonts).mean()
        step.update("generator", losses, clip=1)
