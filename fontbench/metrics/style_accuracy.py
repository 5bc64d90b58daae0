"""Style accuracy: whether a classifier, fitted to the references alone, assigns a glyph to its own face."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from fontbench.methods import References
from fontbench.metrics.inception import SETTINGS, load_inception_extractor
from fontbench.scoring.metric import Case, Metric, Values

RIDGE = 0.3  # times the number of references; on the validation faces, 0.03 to 3 do equally well


class StyleAccuracy(Metric):
    settings = SETTINGS | {"classifier": f"ridge {RIDGE} on standardised features"}

    def __init__(self, config: object, device: torch.device) -> None:
        super().__init__(config, device)
        self._extract_features = load_inception_extractor(device)

    def prepare(self, references: Mapping[str, References]) -> None:
        self._faces = list(references)
        groups = [
            np.stack(self._extract_features(face.images)).astype(np.float64) for face in references.values()
        ]
        features = np.concatenate(groups)
        labels = np.repeat(np.eye(len(groups)), [len(group) for group in groups], axis=0)
        self._mean, self._std = features.mean(0), features.std(0) + 1e-3
        x = (features - self._mean) / self._std
        penalty = RIDGE * len(x) * np.eye(x.shape[1])
        self._weights = np.linalg.solve(x.T @ x + penalty, x.T @ labels)

    def score(self, generated: Tensor, case: Case) -> Values:
        if len(self._faces) < 2:
            return np.full(len(generated), np.nan)
        x = (np.stack(self._extract_features(generated)) - self._mean) / self._std
        return ((x @ self._weights).argmax(1) == self._faces.index(case.face)).astype(np.float64)

    def explain_unscored(self, characters: str) -> str:
        return "the classifier needs at least two scored faces"
