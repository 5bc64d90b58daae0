"""The losses and schedules that a recipe adds to a method's own training, the same for every method."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.config.schema import RecipeConfig
from fontbench.toolbox.vgg import RELU2_2, RELU3_3, VggFeatures, perceptual_loss

LR_WARMUP_FRACTION = 0.03
MIN_LR_WARMUP_STEPS = 50  # with a shorter warm-up, a network without normalisation saturates permanently


def select_last_samples(batch_size: int, fraction: float) -> slice:
    """The end of a batch, where the unaligned samples are."""
    return slice(-math.ceil(batch_size * fraction), None)


def _compute_warm_up_loss(output: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, or the squared error for an estimate outside [0, 1], such as a denoiser's."""
    bounded = output.nan_to_num().clamp(0, 1)
    is_bounded = (bounded == output).all()
    return torch.where(is_bounded, F.binary_cross_entropy(bounded, target), F.mse_loss(output, target))


class PerceptualLoss(nn.Module):
    """A module, so that it is compiled as a whole."""

    def __init__(self) -> None:
        super().__init__()
        self.vgg = VggFeatures((RELU2_2, RELU3_3))

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        return perceptual_loss(self.vgg, output, target)


class Recipe(nn.Module):
    def __init__(self, config: RecipeConfig) -> None:
        super().__init__()
        self.config = config
        self.perceptual_loss = PerceptualLoss() if config.perceptual and config.pretrained else None
        self.paired = config.pixel > 0 or self.perceptual_loss is not None
        self.is_linear = config.schedule == "linear"

    def get_linear_rate_scale(self, progress: float, step_count: int) -> float:
        warm_up_fraction = max(LR_WARMUP_FRACTION, MIN_LR_WARMUP_STEPS / step_count)
        return min(0.1 + progress / warm_up_fraction, (1 - progress) / (1 - LR_WARMUP_FRACTION))

    def is_warming_up(self, progress: float) -> bool:
        return progress < self.config.warm_up

    def get_aligned_fraction(self, progress: float) -> float:
        return 1 if self.is_warming_up(progress) else self.config.aligned

    def get_adversarial_weight(self, progress: float) -> float:
        return self.config.adversarial if progress >= self.config.adversarial_start else 0

    def compute_pixel_loss(self, is_warming_up: bool, output: Tensor, target: Tensor) -> Tensor:
        with torch.autocast(output.device.type, enabled=False):
            loss = F.l1_loss(output.float(), target)
            if is_warming_up:
                # With L1 alone, a new network collapses to a blank image.
                loss = loss + _compute_warm_up_loss(output.float(), target)
        return self.config.pixel * loss

    def compute_paired_loss(self, is_warming_up: bool, output: Tensor, target: Tensor) -> Tensor:
        loss = self.compute_pixel_loss(is_warming_up, output, target)
        if self.perceptual_loss is None or is_warming_up:
            return loss
        samples = select_last_samples(len(output), self.config.perceptual_fraction)
        return loss + self.config.perceptual * self.perceptual_loss(output[samples], target[samples])
