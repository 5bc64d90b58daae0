"""The Frechet distance between a font's generated glyphs and its real ones."""

import numpy as np
import torch
from torch import Tensor

from fontbench.metrics.inception import SETTINGS, load_inception_extractor
from fontbench.scoring.metric import Case, FontMetric, Values


def compute_frechet_distance(first: Values, second: Values) -> float:
    """Exact even with fewer rows than features, where the usual matrix square root breaks down.

    With covariances A'A and B'B, the trace of the root of their product is the sum of the singular
    values of AB'.
    """
    if min(len(first), len(second)) < 2:
        return np.nan
    a, b = ((rows - rows.mean(0)) / np.sqrt(len(rows) - 1) for rows in (first, second))
    mean_distance = np.square(first.mean(0) - second.mean(0)).sum()
    cross_trace = np.linalg.svd(a @ b.T, compute_uv=False).sum()
    return max(0.0, float(mean_distance + np.square(a).sum() + np.square(b).sum() - 2 * cross_trace))


class Fid(FontMetric):
    settings = SETTINGS

    def __init__(self, config: object, device: torch.device) -> None:
        super().__init__(config, device)
        self._extract_features = load_inception_extractor(device)

    def score(self, generated: Tensor, case: Case) -> Values:
        return np.stack(self._extract_features(generated))

    def compare(self, generated: Values, real: Values) -> float:
        return compute_frechet_distance(generated, real)

    def explain_unscored(self, characters: str) -> str:
        return "a face needs at least two scored glyphs per split"
