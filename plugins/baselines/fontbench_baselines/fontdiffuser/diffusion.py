"""The noise schedule and the sampler. Images here are in [-1, 1]."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fontbench.glyphs.tensors import on_device
from fontbench_baselines.fontdiffuser import TIMESTEP_COUNT

_BETAS = np.linspace(1e-4**0.5, 0.02**0.5, TIMESTEP_COUNT) ** 2
_LOG_ALPHAS = np.log1p(-_BETAS).cumsum() / 2


class NoiseLevel(NamedTuple):
    """A noisy image is `alpha` x image + `sigma` x noise. Each field is [samples, 1, 1, 1]."""

    timestep: Tensor
    alpha: Tensor
    sigma: Tensor

    def add_noise(self, images: Tensor, noise: Tensor) -> Tensor:
        return self.alpha * images + self.sigma * noise

    def estimate_image(self, noisy: Tensor, noise: Tensor) -> Tensor:
        return (noisy - self.sigma * noise) / self.alpha


def compute_amplitudes(timestep: float) -> tuple[float, float]:
    """Alpha and sigma, interpolated between whole timesteps."""
    log_alpha = float(np.interp(timestep, range(TIMESTEP_COUNT), _LOG_ALPHAS))
    return math.exp(log_alpha), math.sqrt(-math.expm1(2 * log_alpha))


def build_noise_level(timesteps: list[float], device: torch.device) -> NoiseLevel:
    table = torch.tensor([(timestep, *compute_amplitudes(timestep)) for timestep in timesteps])
    return NoiseLevel(*on_device(table, device)[:, :, None, None, None].unbind(1))


def shift_time(time: float, shift: float) -> float:
    """Maps [0, 1] onto itself. A `shift` above 1 moves times towards 1, the highest noise."""
    return shift * time / (1 + (shift - 1) * time)


def sample_noise_level(count: int, shift: float, device: torch.device) -> NoiseLevel:
    times = torch.rand(count).tolist()
    return build_noise_level([int(TIMESTEP_COUNT * shift_time(time, shift)) for time in times], device)


def solve_dpm(
    denoise: Callable[[Tensor, NoiseLevel], Tensor], noise: Tensor, step_count: int, shift: float
) -> Tensor:
    """DPM-Solver++(2M) of Lu et al. (2022). `denoise` estimates the clean images, `step_count` times.

    The last step goes to zero noise, so its result is the last estimate.
    """
    timesteps = [(TIMESTEP_COUNT - 1) * shift_time(1 - n / step_count, shift) for n in range(step_count)]
    x, previous = noise, None
    for timestep, next_timestep in pairwise(timesteps):
        (alpha, sigma), (next_alpha, next_sigma) = map(compute_amplitudes, (timestep, next_timestep))
        step_size = math.log(next_alpha / next_sigma) - math.log(alpha / sigma)
        extrapolated = estimate = denoise(x, build_noise_level([timestep], x.device))
        if previous is not None:
            previous_estimate, previous_step_size = previous
            extrapolated = estimate + (estimate - previous_estimate) * step_size / (2 * previous_step_size)
        x = next_sigma / sigma * x - next_alpha * math.expm1(-step_size) * extrapolated
        previous = estimate, step_size
    return denoise(x, build_noise_level(timesteps[-1:], x.device))
