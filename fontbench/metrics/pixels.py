"""Pixel-wise metrics. They reward blur and blank images: never rank on them alone."""

import numpy as np
from skimage.metrics import structural_similarity
from torch import Tensor

from fontbench.scoring.metric import Case, Metric, Values


class L1(Metric):
    def score(self, generated: Tensor, case: Case) -> Values:
        return (generated.double() - case.truth).abs().mean((1, 2, 3)).numpy()


class Rmse(Metric):
    def score(self, generated: Tensor, case: Case) -> Values:
        return (generated.double() - case.truth).square().mean((1, 2, 3)).sqrt().numpy()


class Ssim(Metric):
    smallest_size = 11
    settings = {"window": "Gaussian, sigma 1.5", "covariance": "population"}  # noqa: RUF012

    def score(self, generated: Tensor, case: Case) -> Values:
        pairs = zip(generated[:, 0].double().numpy(), case.truth[:, 0].double().numpy(), strict=True)
        return np.array(
            [
                structural_similarity(
                    predicted,
                    target,
                    data_range=1,
                    gaussian_weights=True,
                    sigma=1.5,
                    use_sample_covariance=False,
                )
                for predicted, target in pairs
            ]
        )
