"""Distances between fonts, the choice of basis fonts, and their weights."""

import warnings

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor

MAX_DISTANCE = 1e3  # between fonts that share no character to compare
CONTENT_FONT = -1  # in place of a basis font's index


def compute_font_distances(features: Tensor, other_features: Tensor) -> Tensor:
    """L1 from `features`, [characters, values], to each of `other_features`. Missing characters are NaN."""
    return torch.stack(
        [(font_features - features).abs().mean(1).nanmean() for font_features in other_features]
    ).nan_to_num(MAX_DISTANCE)


def select_basis_fonts(distances: Tensor, count: int) -> list[int]:
    """Cluster the rows of the distance matrix, and select the nearest unselected font to each centre."""
    rows = distances.cpu().double().numpy()
    rows = np.minimum(rows, 2 * rows[rows < MAX_DISTANCE].max(initial=1e-3))
    rows += np.eye(len(rows)) * 1e-9  # k-means++ cannot sample among identical rows
    with warnings.catch_warnings(action="ignore"):  # an empty cluster still has a centre
        centres, _ = kmeans2(rows, count, minit="++", rng=np.random.default_rng(0))
    selected: list[int] = []
    for centre in centres:
        selected.append(
            next(int(font) for font in np.abs(rows - centre).sum(1).argsort() if font not in selected)
        )
    return sorted(selected)


def compute_fusion_weights(
    distances: Tensor, is_present: Tensor, temperature: float, top: int | None
) -> tuple[Tensor, Tensor]:
    """The indices and softmax weights of each glyph's `top` nearest basis fonts, as [glyphs, top] each.

    `distances` and `is_present`, whether the font has the character, are [glyphs, basis fonts]. Fonts that
    lack the character get the index `CONTENT_FONT` and weight 0, unless all lack it.
    """
    logits = (-distances.float() / temperature).masked_fill(~is_present, -torch.inf)
    logits, indices = (values[:, :top] for values in logits.sort(dim=1, descending=True, stable=True))
    indices = indices.masked_fill(logits.isinf(), CONTENT_FONT)
    logits[:, 0].nan_to_num_(neginf=0)
    return indices, logits.softmax(1)
