"""The image format of all interfaces: [glyphs, 1, size, size] floats in [0, 1], white background."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fontbench.glyphs.store import Pixels


def on_device(values: Tensor | Pixels | Sequence[int], device: torch.device | str) -> Tensor:
    """A copy that does not wait for the work queued on a GPU, as `torch.tensor(values, device=…)` does."""
    tensor = values if isinstance(values, Tensor) else torch.tensor(values)
    if torch.device(device).type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def normalize_pixels(pixels: Tensor) -> Tensor:
    return pixels.unsqueeze(1).float().div_(255)


def to_tensor(pixels: Pixels, device: torch.device | str = "cpu") -> Tensor:
    return normalize_pixels(on_device(pixels, device))


def to_pixels(images: Tensor) -> Pixels:
    """Quantises to 8 bits, without contrast normalisation."""
    return images.detach().float().clamp(0, 1).mul(255).round().to(torch.uint8).squeeze(1).cpu().numpy()
