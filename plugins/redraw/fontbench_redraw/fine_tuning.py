"""Fine-tunes a copy of the renderer on one font's references, to learn its terminals, joins and serifs."""

import math
from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.glyphs.skeleton import INK_THRESHOLD
from fontbench.glyphs.store import Pixels
from fontbench.glyphs.tensors import to_pixels, to_tensor
from fontbench.toolbox.vgg import VggFeatures, compute_feature_distance
from fontbench_redraw.layout import FineTuningSet
from fontbench_redraw.networks import StrokeRenderer
from fontbench_redraw.registration import disable_cpu_autocast
from fontbench_redraw.strokes import Strokes, rasterize_strokes, warp_strokes

BATCH_SIZE, LEARNING_RATE, WARMUP_STEPS = 4, 1e-3, 8
NOMINAL_REFERENCE_COUNT = 100
PERCEPTUAL_WEIGHT, CROSS_ENTROPY_WEIGHT = 1.5, 0.25
# Interpolation weights from the registered skeleton to the leave-one-out prediction. With a perceptual loss,
# misalignment teaches the renderer to correct strokes; with a pixel loss alone it teaches it to blur them.
MISALIGNMENT_LEVELS, PIXEL_LOSS_MISALIGNMENT_LEVELS = (0, 0.4, 0.8), (0, 0.15)
# The least fraction of a registered skeleton that must lie on its reference's ink.
MIN_COVERAGE, PIXEL_LOSS_MIN_COVERAGE = 0.6, 0.9


def _measure_coverage(strokes: Strokes, glyph: Pixels) -> float:
    columns, rows = (strokes.points[:, :2] * len(glyph)).astype(int).clip(0, len(glyph) - 1).T
    return float(np.mean(glyph[rows, columns] < INK_THRESHOLD))


def rasterize_inputs(dataset: FineTuningSet, targets: Pixels, *, is_perceptual: bool) -> Pixels:
    """[misalignment levels, references, size, size].

    A stroke beside the target's ink would teach the renderer to erase strokes. So a badly registered
    reference has its own skeleton as input.
    """
    levels = MISALIGNMENT_LEVELS if is_perceptual else PIXEL_LOSS_MISALIGNMENT_LEVELS
    min_coverage = MIN_COVERAGE if is_perceptual else PIXEL_LOSS_MIN_COVERAGE
    with disable_cpu_autocast():
        start, end = dataset.registered_displacement, dataset.leave_one_out_displacement
        inputs = [warp_strokes(dataset.strokes, start.lerp(end, level)) for level in levels]
    for index, target in enumerate(targets):
        if _measure_coverage(inputs[0][index], target) < min_coverage:
            own_strokes = Strokes.from_glyph(target)
            for glyphs in inputs:
                glyphs[index] = own_strokes
    return np.stack([rasterize_strokes(glyphs, targets.shape[-1]) for glyphs in inputs])


def fine_tune(
    renderer: StrokeRenderer,
    style_code: Tensor,
    dataset: FineTuningSet,
    targets: Tensor,
    nominal_steps: int,
    vgg: VggFeatures | None,
    on_progress: Callable[[float], None],
) -> StrokeRenderer:
    """`nominal_steps` is the step count for `NOMINAL_REFERENCE_COUNT` references or more."""
    step_count = round(nominal_steps * math.sqrt(min(1, len(targets) / NOMINAL_REFERENCE_COUNT)))
    if not step_count:
        return renderer
    inputs = rasterize_inputs(dataset, to_pixels(targets), is_perceptual=vgg is not None)
    skeletons = torch.stack([to_tensor(level, targets.device) for level in inputs])
    target_features = (
        [torch.cat(layer) for layer in zip(*map(vgg, targets.split(BATCH_SIZE)), strict=True)] if vgg else []
    )
    renderer = deepcopy(renderer).requires_grad_()
    optimizer = torch.optim.Adam(renderer.parameters(), LEARNING_RATE, betas=(0.9, 0.99), fused=True)
    rng, batch_size = np.random.default_rng(0), min(BATCH_SIZE, len(targets))
    epoch_count = step_count * batch_size // len(targets) + 1
    order = np.concatenate([rng.permutation(len(targets)) for _ in range(epoch_count)])
    with torch.enable_grad():
        for step in range(step_count):
            multiplier = min((step + 1) / WARMUP_STEPS, 1 - step / step_count)
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * multiplier
            rows = order[step * batch_size : (step + 1) * batch_size].tolist()
            level_indices = rng.integers(len(skeletons), size=batch_size).tolist()
            glyphs = renderer(skeletons[level_indices, rows], style_code)
            loss = F.l1_loss(glyphs, targets[rows])
            if vgg:
                distance = compute_feature_distance(vgg(glyphs), [layer[rows] for layer in target_features])
                loss = loss + PERCEPTUAL_WEIGHT * distance
            with torch.autocast(targets.device.type, enabled=False):
                if not vgg:  # under L1 alone, a barely trained renderer collapses to blank images
                    cross_entropy = F.binary_cross_entropy(glyphs.nan_to_num(), targets[rows])
                    loss = loss + CROSS_ENTROPY_WEIGHT * cross_entropy
                loss.backward()
            nn.utils.clip_grad_norm_(renderer.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            on_progress((step + 1) / step_count)
    return renderer.requires_grad_(False)
