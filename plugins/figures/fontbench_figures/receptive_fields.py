"""Effective receptive fields: Figure 1 of FGTr's supplement."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from fontbench.glyphs.grid import GridCell, Label, encode_png, measure_label_width, render_grid
from fontbench.glyphs.tensors import to_tensor
from fontbench.toolbox.layers import split_into_batches
from fontbench_figures.loaded_run import LoadedRun

SAMPLE_COUNT, DISPLAY_SIZE = 128, 192
GREEN = np.array([0, 68, 27])


def compute_receptive_fields(run: LoadedRun) -> dict[str, list[Tensor]]:
    """For each encoder's stages, the mean absolute gradient of the map's centre with respect to the image."""
    generator, rng = run.generator, Random(0)
    faces = [face for face in run.benchmark.store.faces.values() if face.characters]
    glyphs = [face.read(rng.choice(face.characters))[0] for face in rng.choices(faces, k=SAMPLE_COUNT)]
    totals: dict[str, dict[int, Tensor]] = defaultdict(lambda: defaultdict(lambda: torch.zeros(())))
    for batch in split_into_batches(to_tensor(np.stack(glyphs), run.hardware.device)):
        inputs = (
            generator.context.content.convert_images(batch).clone().requires_grad_(),
            batch.clone().requires_grad_(),
        )
        for encoder, stages in generator.feature_maps(*inputs).items():
            for stage, maps in enumerate(stages):
                centre = maps[:, :, maps.shape[2] // 2, maps.shape[3] // 2].mean(1).sum()
                for gradient in torch.autograd.grad(
                    centre, inputs, retain_graph=True, materialize_grads=True
                ):
                    totals[encoder][stage] = totals[encoder][stage] + gradient.abs().sum((0, 1)).cpu()
    return {
        encoder: [total / SAMPLE_COUNT for total in stages.values()] for encoder, stages in totals.items()
    }


def render_figures(runs: Sequence[LoadedRun], faces: Sequence[str], characters: str) -> list[bytes]:
    rows = {
        f"{run.name}: {encoder}": stages
        for run in runs
        for encoder, stages in compute_receptive_fields(run).items()
    }
    width = measure_label_width(rows)
    blocks = [
        [[Label(name, width), *(cell for field in stages for cell in _render_field(field))]]
        for name, stages in rows.items()
    ]
    return [encode_png(render_grid(blocks, DISPLAY_SIZE))] if rows else []


def _render_field(field: Tensor) -> list[GridCell]:
    """The square root keeps the periphery visible beside the peak."""
    intensity = (field / field.max().clamp(min=1e-30)).sqrt().numpy()[..., None]
    image = Image.fromarray((250 + intensity * (GREEN - 250)).astype(np.uint8))
    return [np.asarray(image.resize((DISPLAY_SIZE, DISPLAY_SIZE), Image.Resampling.NEAREST)), Label("", 10)]
