"""The contextual loss, and the crops and blur that the local discriminator sees."""

import torch
from torch import Tensor
from torch.nn import functional as F

from fontbench.toolbox.vgg import normalize_channels

CROP_SIZE = 32
MIN_SIGMA, MAX_SIGMA = 2, 4  # of the blur, in pixels
BOX_PASS_COUNT = 3


def contextual_loss(output: Tensor, target: Tensor) -> Tensor:
    """The contextual loss of Mechrez et al., which matches feature vectors regardless of position."""
    with torch.autocast(output.device.type, enabled=False):
        mean = target.float().mean((0, 2, 3), keepdim=True)
        output_features, target_features = (
            normalize_channels(maps.float() - mean).flatten(2) for maps in (output, target)
        )
        distances = ((1 - output_features.mT @ target_features) / 2).clamp(min=0)
        affinities = ((1 - distances / (distances.amin(2, keepdim=True) + 1e-5)) / 0.5).softmax(2)
        return -affinities.amax(1).mean(1).log().mean()


def sample_crop_pairs(images: Tensor) -> Tensor:
    """Two random crops of each single-channel image, stacked as channels."""
    batch_size, size = len(images), images.shape[2]
    corners = torch.randint(size - CROP_SIZE + 1, (batch_size, 2, 2, 1), device=images.device)
    rows, columns = (corners + torch.arange(CROP_SIZE, device=images.device)).unbind(2)
    indices = rows[..., None] * size + columns[..., None, :]
    return images.flatten(1).gather(1, indices.flatten(1)).view_as(indices)


def apply_random_blur(images: Tensor) -> Tensor:
    sigmas = MIN_SIGMA + (MAX_SIGMA - MIN_SIGMA) * torch.rand(len(images), device=images.device)
    return apply_gaussian_blur(images, sigmas)


def apply_gaussian_blur(images: Tensor, sigmas: Tensor) -> Tensor:
    """Pillow's `GaussianBlur`, which the release uses, with one sigma of at most `MAX_SIGMA` per image.

    It is three extended box filters along each axis (Gwosdek et al. 2011), each rounded to 8 bits.
    """
    variances = sigmas[:, None].square() / BOX_PASS_COUNT
    radii = (((12 * variances + 1).sqrt() - 1) / 2).floor()
    edge_weights = (
        (2 * radii + 1) * (radii * (radii + 1) - 3 * variances) / (6 * (variances - (radii + 1) ** 2))
    )
    offsets = torch.arange(-MAX_SIGMA, MAX_SIGMA + 1, device=images.device)
    kernels = (radii + edge_weights + 1 - offsets.abs()).clamp(0, 1)
    kernels = (kernels / kernels.sum(1, keepdim=True))[:, None, None]
    pixels = (images.float() * 255).round().transpose(0, 1)
    with torch.autocast(images.device.type, enabled=False):
        for _ in range(2):
            for _ in range(BOX_PASS_COUNT):
                padded = F.pad(pixels, (MAX_SIGMA, MAX_SIGMA, 0, 0), mode="replicate")
                pixels = F.conv2d(padded, kernels, groups=len(images)).round()
            pixels = pixels.mT
    return pixels.transpose(0, 1) / 255


def least_squares_loss(scores: Tensor, label: float) -> Tensor:
    return (scores - label).square().mean()
