"""CF-Font as a plugin: DG-Font's training, then a phase on fused content."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.optim import Adam, Optimizer

from fontbench.glyphs.store import FaceGlyphs
from fontbench.glyphs.tensors import on_device, to_tensor
from fontbench.methods import Context, Phase, References, Schedule, Step, Style, TrainingData
from fontbench.methods.training_data import Glyph
from fontbench_baselines.cffont import CFFontConfig
from fontbench_baselines.cffont.fusion import (
    CONTENT_FONT,
    MAX_DISTANCE,
    compute_font_distances,
    compute_fusion_weights,
    select_basis_fonts,
)
from fontbench_baselines.cffont.projection import projected_character_loss
from fontbench_baselines.dgfont.method import Batch, DeformableGan
from fontbench_baselines.dgfont.networks import Features

FUSED_PHASE = "fused content"


@dataclass(frozen=True)
class StyleState:
    code: Tensor
    distances: Tensor  # to each basis font


class CFFont(DeformableGan[StyleState]):
    schedule = Schedule(
        images=200_000 * 32,
        batch=32,
        average_decay=0.999,
        phases=(Phase("unfused content", 0.9, short_weight=0.5), Phase(FUSED_PHASE, 0.1, short_weight=0.5)),
    )
    basis: Tensor  # indices into the training faces
    face_distances: Tensor  # from each training face to each basis font
    # A copy of both on the host, so that `sample` does not synchronise with the device at every step.
    _host_buffers: tuple[list[int], Tensor] | None = None

    def __init__(self, config: CFFontConfig, context: Context) -> None:
        super().__init__(config, context)
        self.config, self.shots = config, config.shots
        self.register_buffer("basis", torch.arange(min(config.basis, len(context.training_faces))))

    def adapt(self, references: References) -> StyleState:
        characters = references.characters[: self.config.shots]
        images = references.images[: self.config.shots]
        features = (
            self.content_encoder(self.context.content.convert_images(images)).bottleneck.float().flatten(1)
        )
        basis_faces = [self.context.training_faces[index] for index in self.basis.tolist()]
        basis_features = torch.stack([self._encode_face(face, characters) for face in basis_faces])
        distances = compute_font_distances(features, basis_features)
        content = self.fuse_content(characters, distances.expand(len(characters), -1))
        code = self.compute_codes(images).mean(0, keepdim=True).requires_grad_()
        optimiser = Adam([code], 0.01, weight_decay=1e-3)
        for _ in range(self.config.refinement_steps):
            with torch.enable_grad():
                loss = len(images) * self.compute_reconstruction_loss(self.decoder(content, code)[0], images)
                (code.grad,) = torch.autograd.grad(loss, code)
            optimiser.step()
        return StyleState(code.detach(), distances)

    def generate(self, state: StyleState, characters: str) -> Tensor:
        return self.decoder(
            self.fuse_content(characters, state.distances.expand(len(characters), -1)), state.code
        )[0]

    def fuse_content(self, characters: Sequence[str], distances: Tensor) -> Features:
        """Each character's features, blended from the basis fonts according to `distances`."""
        content, faces = self.context.content, self.context.training_faces
        face_indices, weights = self._select_faces(characters, self.basis.tolist(), distances.cpu())
        glyphs = [
            content.read_pixels(character)
            if index is None
            else content.convert_pixels(faces[index].read(character)[0])
            for character, row in zip(characters, face_indices, strict=True)
            for index in row
        ]
        images = to_tensor(np.stack(glyphs), self.context.device)
        return self._blend_features(images, on_device(weights, self.context.device))

    def _select_faces(
        self, characters: Sequence[str], basis: list[int], distances: Tensor
    ) -> tuple[list[list[int | None]], Tensor]:
        """For each character, the training faces to fuse and their weights. None is the content font."""
        faces = self.context.training_faces
        is_present = torch.tensor(
            [[character in faces[index] for index in basis] for character in characters]
        )
        indices, weights = compute_fusion_weights(
            distances, is_present, self.config.temperature, self.config.top
        )
        return [[None if i == CONTENT_FONT else basis[i] for i in row] for row in indices.tolist()], weights

    @torch.no_grad()
    def _blend_features(self, images: Tensor, weights: Tensor) -> Features:
        """`weights` is [glyphs, fonts], and `images` has one image for each of its elements."""
        totals: list[Tensor] = []
        # One font at a time: the features of ten fonts for a whole batch would exhaust memory.
        for font_images, font_weights in zip(
            images.unflatten(0, weights.shape).unbind(1), weights.T, strict=True
        ):
            features = self.content_encoder(font_images)
            weighted = [maps * font_weights.view(-1, 1, 1, 1).to(maps.dtype) for maps in features]
            totals = list(map(Tensor.add_, totals, weighted, strict=True)) if totals else weighted
        return Features(*totals)

    @torch.no_grad()
    def _encode_face(self, face: FaceGlyphs, characters: str) -> Tensor:
        """The bottleneck features of these characters in a face; NaN for those that it lacks."""
        size, device = self.context.size, self.context.device
        features = torch.full((len(characters), self.width * size * size // 4), torch.nan, device=device)
        if available := face.filter_available(characters):
            images = self.context.content.convert_images(to_tensor(face.read(available), device))
            features[[characters.index(c) for c in available]] = (
                self.content_encoder(images).bottleneck.float().flatten(1)
            )
        return features

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        self.register_buffer("face_distances", torch.full((len(data.faces), len(self.basis)), MAX_DISTANCE))
        self.register_load_state_dict_post_hook(CFFont._clear_host_buffers)
        return super().start_training(data)

    def begin_phase(self, data: TrainingData, step: Step) -> None:
        if step.phase != FUSED_PHASE:
            return
        # In this phase the encoder is frozen at its EMA, so that one set of weights defines all distances.
        self.content_encoder.load_state_dict(step.average.get_submodule("content_encoder").state_dict())
        face_features = torch.stack(
            [self._encode_face(face, self.context.reference_set[: self.config.shots]) for face in data.faces]
        )
        distances = torch.stack(
            [compute_font_distances(features, face_features) for features in face_features]
        )
        self.basis.copy_(torch.tensor(select_basis_fonts(distances, len(self.basis))))
        self.face_distances.copy_(distances[:, self.basis])
        self._clear_host_buffers()
        weights = (-self.face_distances / self.config.temperature).softmax(1)
        step.log("fusion_entropy", torch.special.entr(weights).sum(1).mean())

    def sample_source(self, target: Glyph, data: TrainingData, step: Step) -> Style:
        return target[0] if step.phase == FUSED_PHASE else super().sample_source(target, data, step)

    def load_content(self, sources: list[Glyph], data: TrainingData, step: Step) -> tuple[Tensor, ...]:
        if step.phase != FUSED_PHASE:
            return super().load_content(sources, data, step)
        if self._host_buffers is None:
            self._host_buffers = self.basis.tolist(), self.face_distances.cpu()
        basis, face_distances = self._host_buffers
        distances = face_distances[[style.face for style, _ in sources]]
        face_indices, weights = self._select_faces([character for _, character in sources], basis, distances)
        # `data.content` gives an aligned sample its own skeleton for every font, and its weights sum to 1.
        glyphs = [glyph for glyph, row in zip(sources, face_indices, strict=True) for _ in row]
        styles = [None if index is None else Style(index) for row in face_indices for index in row]
        return data.content(glyphs, styles), on_device(weights, self.context.device)

    def encode_content(self, batch: Batch, step: Step) -> Features:
        if step.phase == FUSED_PHASE:
            return self._blend_features(*batch.content)
        return super().encode_content(batch, step)

    def uses_content_consistency(self, step: Step) -> bool:
        return step.phase != FUSED_PHASE

    def compute_reconstruction_loss(self, output: Tensor, target: Tensor) -> Tensor:
        return super().compute_reconstruction_loss(output, target) + 0.001 * projected_character_loss(
            output, target
        )

    def _clear_host_buffers(self, *_: object) -> None:
        self._host_buffers = None
