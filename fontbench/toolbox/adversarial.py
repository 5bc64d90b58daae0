"""The projection discriminator, and the losses that discriminators share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from fontbench.methods import Step
from fontbench.toolbox.blocks import ResidualBlock
from fontbench.toolbox.layers import Conv, signed
from fontbench.toolbox.losses import call_frozen


class ProjectionDiscriminator(nn.Module):
    """A discriminator with two projection heads, conditioned on the font and on the character."""

    def __init__(
        self, width: int, font_count: int, character_count: int, multipliers: Sequence[int] = (16, 16)
    ) -> None:
        """`multipliers` are the widths of the stages after the last pooling, in units of `width`."""
        super().__init__()
        self.stages = nn.ModuleList(
            [
                Conv(1, width, stride=2, spectral=True),
                ResidualBlock(width, 2 * width, "spectral", "down"),
                ResidualBlock(2 * width, 4 * width, "spectral", "down"),
                ResidualBlock(4 * width, 8 * width, "spectral", "down"),
                *(ResidualBlock(a * width, b * width, "spectral") for a, b in pairwise((8, *multipliers))),
            ]
        )
        self.fonts = spectral_norm(nn.Embedding(font_count, multipliers[-1] * width))
        self.characters = spectral_norm(nn.Embedding(character_count, multipliers[-1] * width))

    def forward(self, images: Tensor, fonts: Tensor, characters: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Logits of shape [sets, glyphs, 2] and each stage's features.

        `images` concatenates one or more sets of glyphs, each labelled by `fonts` and `characters`.
        """
        features = [signed(images)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        pooled = features[-1].relu().float().mean((2, 3)).unflatten(0, (-1, len(fonts)))
        with torch.autocast(images.device.type, enabled=False):
            embeddings = torch.stack([self.fonts(fonts), self.characters(characters)], 1)
        return (pooled.unsqueeze(2) * embeddings).sum(3), features[1:]


def sum_head_means(values: Tensor) -> Tensor:
    """The sum over a discriminator's heads, which are the last axis, of each head's mean."""
    return values.float().mean() * values.shape[-1]


def hinge_loss(real: Tensor, fake: Tensor) -> Tensor:
    return sum_head_means((1 - real).relu()) + sum_head_means((1 + fake).relu())


def compute_projection_losses(
    discriminator: ProjectionDiscriminator,
    fake: Tensor,
    real: Tensor,
    labels: tuple[Tensor, Tensor],
    step: Step,
) -> dict[str, Tensor]:
    """Update the `discriminator` optimiser; return the adversarial and feature-matching losses."""
    logits, _ = discriminator(torch.cat([real, fake.detach()]), *labels)
    step.update("discriminator", {"hinge": hinge_loss(logits[0], logits[1])})
    with torch.no_grad():
        _, real_features = discriminator(real, *labels)
    logits, features = discriminator(fake, *labels)
    matching = torch.stack(
        [(a - b).abs().float().mean() for a, b in zip(features, real_features, strict=True)]
    ).mean()
    return {
        "adversarial": -step.adversarial * sum_head_means(logits),
        "matching": step.adversarial * matching,
    }


def compute_two_branch_loss(
    discriminator: ProjectionDiscriminator,
    fakes: Tensor,
    real: Tensor,
    labels: tuple[Tensor, Tensor],
    step: Step,
    *,
    add_before_hinge: bool = True,
) -> Tensor:
    """Update the `discriminator` optimiser; return the generator's adversarial loss.

    `fakes` has an output for each of `real`, then self-reconstructions of the last samples, if any.
    """
    count = len(real)
    unreconstructed_count = 2 * count - len(fakes)
    all_labels = [torch.cat([ids, ids, ids[unreconstructed_count:]]) for ids in labels]
    (logits,), _ = discriminator(torch.cat([real, fakes.detach()]), *all_labels)
    fake_logits = logits[count:]
    if add_before_hinge:
        fake_logits = fake_logits[:count] + F.pad(fake_logits[count:], (0, 0, unreconstructed_count, 0))
    step.update("discriminator", {"hinge": hinge_loss(logits[:count], fake_logits)})
    (logits,), _ = call_frozen(discriminator, fakes, *(ids[count:] for ids in all_labels))
    return -step.adversarial * sum_head_means(logits) * len(fakes) / count


def compute_r1_penalty(score: Tensor, images: Tensor) -> Tensor:
    """The R1 penalty: the squared gradient of a scalar, summed over pixels and averaged over images."""
    with torch.autocast(images.device.type, enabled=False):
        (gradient,) = torch.autograd.grad(score, images, create_graph=True)
    return gradient.square().sum() / len(images)


def compute_class_logits(head: nn.Linear, features: Tensor, labels: Tensor) -> Tensor:
    """The logit of class `labels[n]` at every position of sample n. Other classes are not computed."""
    return (
        torch.einsum("nhwc,nc->nhw", features.permute(0, 2, 3, 1), head.weight[labels]).float()
        + head.bias[labels, None, None]
    )
