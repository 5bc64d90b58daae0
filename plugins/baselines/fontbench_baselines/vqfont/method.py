"""VQ-Font as a plugin."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import Adam, Optimizer

from fontbench.methods import Context, Phase, References, Schedule, Step, TrainableGenerator, TrainingData
from fontbench.toolbox.adversarial import ProjectionDiscriminator, compute_two_branch_loss
from fontbench.toolbox.blocks import build_residual_decoder, shrink_output_layers, strided_encoder
from fontbench.toolbox.layers import signed, unsigned
from fontbench.toolbox.losses import signed_l1
from fontbench_baselines.common.contrastive import compute_info_nce
from fontbench_baselines.vqfont import VQFontConfig
from fontbench_baselines.vqfont.codebook import Codebook
from fontbench_baselines.vqfont.networks import FontStyle, Network, compute_global_weights, init_xavier

AUTOENCODER_PHASE = "autoencoder"
AUTOENCODER_STEPS, GENERATOR_STEPS, BATCH_SIZE = 50_000, 500_000, 8
NEGATIVE_COUNT, TEMPERATURE = 5, 0.2
CONTRAST_WEIGHT = 0.1 * BATCH_SIZE  # of the mean; the release weights the sum over its batch by 0.1


@dataclass(frozen=True)
class StyleState:
    style: FontStyle
    reference_content: Tensor  # [1, k, ...]: the content maps of the references' characters


@dataclass(frozen=True)
class Batch:
    content: Tensor
    targets: Tensor
    references: Tensor  # k for each target in turn
    reference_content: Tensor  # their characters in the content font
    second_references: Tensor  # k for each side sample in turn
    fonts: Tensor
    characters: Tensor


class VQFont(TrainableGenerator[StyleState, Batch | Tensor]):
    capturable = True
    schedule = Schedule(
        images=(AUTOENCODER_STEPS + GENERATOR_STEPS) * BATCH_SIZE,
        batch=BATCH_SIZE,
        average_decay=0.999,
        phases=(Phase(AUTOENCODER_PHASE, AUTOENCODER_STEPS), Phase("generator", GENERATOR_STEPS)),
        is_step_based=True,
    )

    def __init__(self, config: VQFontConfig, context: Context) -> None:
        super().__init__(config, context)
        self.config, self.shots = config, config.shots
        self.content_encoder = strided_encoder(config.width, "plain layer" if config.layer_norm else "none")
        self.codebook = Codebook(config.codes, 8 * config.width, normalise=config.normalise_codes)
        self.network = Network(config)

    def _encode_trainable(self, images: Tensor) -> Tensor:
        return self.codebook.project(self.content_encoder(signed(images)))

    @torch.no_grad()
    def encode_content(self, images: Tensor) -> Tensor:
        return self._encode_trainable(images)

    def adapt(self, references: References) -> StyleState:
        images, content_font = references.images[: self.config.shots], self.context.content
        content = [
            content_font(character)
            if character in content_font.glyphs
            else content_font.convert_images(image)
            for character, image in zip(references.characters, images.split(1), strict=False)
        ]
        style = self.network.style_codes(
            self.codebook.get_codes(), self.network.encode_references(images)[None]
        )
        return StyleState(style, self.encode_content(torch.cat(content))[None])

    def generate(self, state: StyleState, characters: str) -> Tensor:
        network, content = self.network, self.encode_content(self.context.content(characters))
        weights = compute_global_weights(content, state.reference_content)
        return network.decode(
            network.aggregate_style(content, self.codebook.get_codes(), state.style, weights)
        )

    def start_training(self, data: TrainingData) -> Mapping[str, Optimizer]:
        config, width = self.config, self.config.width
        self.content_decoder = build_residual_decoder(width, "plain layer" if config.layer_norm else "none")
        shrink_output_layers(self.content_decoder, self.content_decoder)
        self.contrast_head = nn.Sequential(
            nn.Linear(8 * width, 4 * width), nn.ReLU(), nn.Linear(4 * width, 4 * width)
        )
        self.discriminator = ProjectionDiscriminator(width, len(data.faces), len(data.characters))
        init_xavier(self.discriminator)
        autoencoder = nn.ModuleList([self.content_encoder, self.codebook, self.content_decoder])
        betas = 0.0, 0.9
        return {
            "generator": Adam([*self.network.parameters(), *self.contrast_head.parameters()], 2e-4, betas),
            "discriminator": Adam(self.discriminator.parameters(), 4e-4, betas),
            "autoencoder": Adam(autoencoder.parameters(), 2e-4),
        }

    def rate_scale(self, progress: float) -> float:
        generator_step = progress * (AUTOENCODER_STEPS + GENERATOR_STEPS) - AUTOENCODER_STEPS
        return 0.95 ** max(0, generator_step // 10_000)

    def sample(self, data: TrainingData, step: Step) -> Batch | Tensor:
        if step.phase == AUTOENCODER_PHASE:
            return data.content(data.draw_targets(step.batch * self.config.autoencoder_batches))
        targets, shots = data.draw_targets(step.batch), self.config.shots
        references = data.draw_references(targets, shots)
        return Batch(
            content=data.content(targets),
            targets=data.glyphs(targets),
            references=data.glyphs(references),
            reference_content=data.content((replace(style, aligned=False), c) for style, c in references),
            second_references=data.glyphs(data.draw_references(targets[step.side_samples], shots)),
            fonts=data.face_ids(targets),
            characters=data.character_ids(targets),
        )

    def train_step(self, batch: Batch | Tensor, step: Step) -> None:
        if isinstance(batch, Tensor):
            optimisers = ("autoencoder", "generator") if self.config.reuse_decoder else "autoencoder"
            step.update(optimisers, self.compute_autoencoder_losses(batch))
            return
        fakes, losses = self.compute_generator_losses(batch, step)
        if step.adversarial:
            labels = batch.fonts, batch.characters
            losses["adversarial"] = compute_two_branch_loss(
                self.discriminator, fakes, batch.targets, labels, step
            )
        step.update("generator", losses)

    def compute_autoencoder_losses(self, images: Tensor) -> dict[str, Tensor]:
        maps = self._encode_trainable(images)
        quantised, losses = self.codebook.quantise(maps, revive=self.config.revive_codes)
        if self.config.bypass_quantiser:
            quantised = torch.cat([maps[: len(maps) // 2], quantised[len(maps) // 2 :]])
        decoder = self.network.decoder if self.config.reuse_decoder else self.content_decoder
        error = F.mse_loss(unsigned(decoder(quantised)), images)
        return losses | {"reconstruction": error / images.var().clamp(min=1e-6)}

    def compute_generator_losses(self, batch: Batch, step: Step) -> tuple[Tensor, dict[str, Tensor]]:
        """The outputs followed by the side samples' self-reconstructions, and all non-adversarial losses."""
        network, codes, side = self.network, self.codebook.get_codes().detach(), step.side_samples
        count, shots = len(batch.targets), self.config.shots
        images = torch.cat([batch.references, batch.second_references, batch.targets[side]])
        set_maps, own_maps = network.encode_references(images).tensor_split([-len(batch.targets[side])])
        sets = network.style_codes(codes, set_maps.unflatten(0, (-1, shots)))
        style = FontStyle(*(x[:count] for x in sets))
        own_style = network.style_codes(codes, own_maps[:, None])

        content_maps = self.encode_content(torch.cat([batch.content, batch.reference_content]))
        content = content_maps[:count]
        weights = compute_global_weights(content, content_maps[count:].unflatten(0, (count, shots)))
        features = (
            network.aggregate_style(content, codes, style, weights),
            network.aggregate_style(content[side], codes, own_style, torch.ones_like(weights[side, :1])),
        )
        fakes = network.decode(torch.cat(features))
        output, reconstruction = fakes.split(count)
        first_set, second_set = F.normalize(self.contrast_head(sets.codes).float(), dim=2).split(count)
        return fakes, {
            "l1": signed_l1(output, batch.targets) + signed_l1(reconstruction, batch.targets[side]),
            "contrast": CONTRAST_WEIGHT * compute_style_contrast(first_set, second_set, batch.fonts),
            "paired": step.paired_loss(output, batch.targets),
            "reconstruction": step.pixel_loss(reconstruction, batch.targets[side]),
        }


def compute_style_contrast(first: Tensor, second: Tensor, fonts: Tensor) -> Tensor:
    """InfoNCE for each code, in both directions between two reference sets of one font.

    `second` covers the last samples of `first`. Negatives are the preceding samples, if of other fonts.
    """
    count, device = len(first), first.device
    rows = torch.arange(count - len(second), count, device=device)
    others = (rows[:, None] - torch.arange(1, min(NEGATIVE_COUNT + 1, count), device=device)) % count
    negatives, is_valid, pair = first[others], fonts[others] != fonts[rows, None], (first[rows], second)
    forward, backward = (
        compute_info_nce(a, b, negatives, is_valid, TEMPERATURE) for a, b in (pair, pair[::-1])
    )
    return forward + backward
