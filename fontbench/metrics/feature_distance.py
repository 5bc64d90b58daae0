"""The loop of a metric that compares a network's features of each glyph with the ground truth's."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from fontbench.scoring.metric import Case, SharedTruthMetric, Values


class FeatureDistance[Features](SharedTruthMetric):
    def score_all(self, predictions: Sequence[Tensor], case: Case) -> list[Values]:
        glyph_count = len(case.truth)
        batch_size = (
            self._get_cpu_batch_size(case.truth.shape[-1]) if self.device.type == "cpu" else glyph_count
        )
        distances = torch.zeros(len(predictions), glyph_count)
        for start in range(0, glyph_count, batch_size):
            rows = slice(start, start + batch_size)
            target_features = self._extract_features(case.truth[rows])
            for distance, generated in zip(distances, predictions, strict=True):
                images = generated[rows]
                features = self._extract_features(images[:1] if (images == images[0]).all() else images)
                distance[rows] = self._compute_distances(features, target_features).cpu()
        return list(distances.numpy())

    @abstractmethod
    def _get_cpu_batch_size(self, size: int) -> int:
        """For glyphs of `size` pixels. Larger batches overflow the CPU's cache."""

    @abstractmethod
    def _extract_features(self, images: Tensor) -> Features: ...

    @abstractmethod
    def _compute_distances(self, predicted: Features, target: Features) -> Tensor:
        """One value per image of `target`. `predicted` may hold one image, to be broadcast."""
