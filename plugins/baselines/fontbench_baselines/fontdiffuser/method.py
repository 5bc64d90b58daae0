"""FontDiffuser as a plugin."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import AdamW, Optimizer
from torch.utils._pytree import tree_map

from fontbench.errors import UserError
from fontbench.methods import Context, Phase, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.methods.training_data import Glyph
from fontbench.toolbox.layers import signed
from fontbench.toolbox.vgg import VggFeatures, get_vgg_features
from fontbench_baselines.fontdiffuser import FontDiffuserConfig
from fontbench_baselines.fontdiffuser.diffusion import NoiseLevel, sample_noise_level, solve_dpm
from fontbench_baselines.fontdiffuser.encoders import PyramidEncoder, StyleEncoder
from fontbench_baselines.fontdiffuser.style_contrast import ContrastBatch, StyleExtractor, crop_randomly
from fontbench_baselines.fontdiffuser.unet import STAGE_COUNT, Conditions, UNet

EXTRACTOR = Phase("extractor", 210_000, short_weight=0.05)
DIFFUSION = Phase("diffusion", 440_000, short_weight=0.8)
REFINEMENT = Phase("refinement", 30_000, short_weight=0.15)
TOTAL_STEPS = int(EXTRACTOR.weight + DIFFUSION.weight + REFINEMENT.weight)
BATCH_SIZE, WARM_UP_STEPS, LEARNING_RATE = 16, 10_000, 1e-4
DROP_PROBABILITY = 0.1
VGG_POOLS = 4, 9, 16  # indices into torchvision's `features`


@dataclass(frozen=True)
class StyleState:
    structure: list[Tensor]
    style: Tensor
    unconditional: Conditions


@dataclass(frozen=True)
class DenoisingBatch:
    content: Tensor
    references: Tensor
    noise: Tensor
    level: NoiseLevel


@dataclass(frozen=True)
class Batch:
    targets: Tensor
    denoising: DenoisingBatch | None
    contrast: ContrastBatch | None


class FontDiffuser(TrainableGenerator[StyleState, Batch]):
    shots, capturable = 1, True
    schedule = Schedule(
        images=TOTAL_STEPS * BATCH_SIZE,
        batch=BATCH_SIZE,
        average_decay=0,
        phases=(EXTRACTOR, DIFFUSION, REFINEMENT),
    )

    def __init__(self, config: FontDiffuserConfig, context: Context) -> None:
        super().__init__(config, context)
        multiple = config.patch * 2 ** (STAGE_COUNT - 1)
        minimum = config.patch * 2 ** (config.style_blocks + 1)  # instance norm needs 2x2 tokens or more
        if context.size % multiple or context.size < minimum:
            raise UserError(
                f"fontdiffuser with model.patch={config.patch} and model.style_blocks={config.style_blocks} "
                f"cannot generate at {context.size} px; "
                f"set data.size to a multiple of {multiple}, at least {minimum}"
            )
        self.config = config
        self.perceptual_weight = config.perceptual if context.pretrained_losses else 0
        self.content_encoder = PyramidEncoder(config, STAGE_COUNT - 1)
        self.style_encoder = StyleEncoder(config)
        self.unet = UNet(config)

    def encode_conditions(self, content: Tensor, references: Tensor) -> Conditions:
        halves = [maps.chunk(2) for maps in self.content_encoder(torch.cat([content, references]))]
        return Conditions([a for a, _ in halves], [b for _, b in halves], self.style_encoder(references))

    def adapt(self, references: References) -> StyleState:
        image = references.images[:1]
        background = torch.ones_like(image)
        unconditional = self.encode_conditions(background, background)
        return StyleState(self.content_encoder(image), self.style_encoder(image), unconditional)

    def generate(self, state: StyleState, characters: str) -> Tensor:
        content = self.context.content(characters)
        conditional = Conditions(self.content_encoder(content), state.structure, state.style)
        conditions = tree_map(
            lambda x: x.expand(len(content), *x.shape[1:]), (conditional, state.unconditional)
        )
        noise = self.context.sample_noise(characters, content.shape[1:])
        denoise = partial(self.denoise_with_guidance, *conditions)
        return (solve_dpm(denoise, noise, self.config.steps, self.config.timestep_shift).clamp(-1, 1) + 1) / 2

    def denoise(self, conditions: Conditions, noisy: Tensor, level: NoiseLevel) -> tuple[Tensor, Tensor]:
        """The unclipped estimate of the clean images in [-1, 1], and the mean absolute offset."""
        prediction, offset = self.unet(noisy, level.timestep, conditions)
        estimate = prediction.tanh() if self.config.predict_image else level.estimate_image(noisy, prediction)
        return estimate, offset

    def denoise_with_guidance(
        self, conditional: Conditions, unconditional: Conditions, noisy: Tensor, level: NoiseLevel
    ) -> Tensor:
        """The estimate is affine in the predicted noise, so guiding it equals guiding the noise."""
        estimate, _ = self.denoise(conditional, noisy, level)
        if self.config.guidance == 1:
            return estimate
        return self.denoise(unconditional, noisy, level)[0].lerp(estimate, self.config.guidance)

    def _get_vgg(self) -> VggFeatures:
        return get_vgg_features(VGG_POOLS, self.context.device)

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        generator = nn.ModuleList([self.content_encoder, self.style_encoder, self.unet])
        self.extractor = StyleExtractor(self.config.contrast_width)
        if self.perceptual_weight:
            self.pretrained = self._get_vgg().pretrained
        return {
            "generator": AdamW(generator.parameters(), LEARNING_RATE, weight_decay=0.01),
            "extractor": AdamW(self.extractor.parameters(), LEARNING_RATE, weight_decay=0.01),
        }

    def rate_scale(self, progress: float) -> float:
        diffusion_step = progress * TOTAL_STEPS - EXTRACTOR.weight
        if diffusion_step < 0:
            return 1
        if diffusion_step >= DIFFUSION.weight:
            return 0.1
        decay = (DIFFUSION.weight - diffusion_step) / (DIFFUSION.weight - WARM_UP_STEPS)
        return min((diffusion_step + 1) / WARM_UP_STEPS, decay)

    def sample(self, data: TrainingData, step: Step) -> Batch:
        targets = data.draw_targets(step.batch)
        images, denoising, contrast = data.glyphs(targets), None, None
        if step.phase != EXTRACTOR.name:
            references = data.glyphs(data.draw_references(targets, 1))
            denoising = self.sample_denoising(data.content(targets), references)
        if step.phase != DIFFUSION.name:
            rows = step.side_samples if denoising else slice(None)
            contrast = self.sample_contrast(data, targets[rows], images[rows])
        return Batch(images, denoising, contrast)

    def sample_denoising(self, content: Tensor, references: Tensor) -> DenoisingBatch:
        """Both conditions become the background for a random fraction of the samples."""
        is_dropped = torch.rand(len(content), 1, 1, 1, device=content.device) < DROP_PROBABILITY
        level = sample_noise_level(len(content), self.config.timestep_shift, content.device)
        content, references = (images.masked_fill(is_dropped, 1) for images in (content, references))
        return DenoisingBatch(content, references, torch.randn_like(content), level)

    def sample_contrast(self, data: TrainingData, targets: Sequence[Glyph], images: Tensor) -> ContrastBatch:
        negatives = [
            (source, target[1])
            for target in targets
            for source in data.draw_sources(target, self.config.negatives)
        ]
        is_valid = data.face_ids(negatives).view(len(targets), -1) != data.face_ids(targets)[:, None]
        return ContrastBatch(crop_randomly(images), data.glyphs(negatives), is_valid)

    def train_step(self, batch: Batch, step: Step) -> None:
        # Here and not in `begin_phase`, which a resumed run does not call again.
        self.extractor.train(batch.denoising is None)
        if batch.denoising is None:
            assert batch.contrast is not None
            loss = self.extractor.compute_loss(batch.targets, batch.contrast)
            step.update("extractor", {"contrast": loss}, clip=1)
            return
        estimate, losses = self.compute_denoising_losses(batch.targets, batch.denoising)
        losses["paired"] = step.paired_loss(estimate, batch.targets)
        side_estimate = estimate[step.side_samples].clamp(0, 1)
        if self.perceptual_weight:
            distance = self.compute_perceptual_loss(side_estimate, batch.targets[step.side_samples])
            losses["perceptual"] = self.perceptual_weight * distance
        if batch.contrast is not None:
            losses["contrast"] = 0.01 * self.extractor.compute_loss(side_estimate, batch.contrast)
        step.update("generator", losses, clip=1)

    def compute_denoising_losses(
        self, targets: Tensor, batch: DenoisingBatch
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The unclipped estimate on the scale of `targets`, and the losses that need no other network."""
        clean, level = signed(targets), batch.level
        conditions = self.encode_conditions(batch.content, batch.references)
        estimate, offset = self.denoise(conditions, level.add_noise(clean, batch.noise), level)
        # The error of the predicted noise is that of the estimate, times alpha / sigma.
        error = (estimate - clean) * (1 if self.config.predict_image else level.alpha / level.sigma)
        return (estimate + 1) / 2, {"denoising": error.square().mean(), "offset": 0.5 * offset}

    def compute_tuning_loss(
        self, references: References, targets: References, paired_loss: Callable[[Tensor, Tensor], Tensor]
    ) -> Tensor:
        content = self.context.content(targets.characters)
        batch = self.sample_denoising(content, references.images[:1].expand_as(content))
        estimate, losses = self.compute_denoising_losses(targets.images, batch)
        return sum(losses.values(), paired_loss(estimate.clamp(0, 1), targets.images))

    def compute_perceptual_loss(self, estimate: Tensor, targets: Tensor) -> Tensor:
        vgg = self._get_vgg()
        return torch.stack(list(map(F.mse_loss, vgg(estimate), vgg(targets), strict=True))).mean()
