import numpy as np
import pytest
from skimage.metrics import mean_squared_error, structural_similarity

from support.metrics import TEXT, compute_scores, load_metric


def test_pixel_metrics_agree_with_scikit_image(glyphs):
    pairs = list(zip(*glyphs, strict=True))
    window = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False, "data_range": 255}
    expected = {
        "l1": [np.abs(a / 255 - b / 255).mean() for a, b in pairs],
        "rmse": [np.sqrt(mean_squared_error(a, b)) / 255 for a, b in pairs],
        "ssim": [structural_similarity(a, b, **window) for a, b in pairs],
    }
    for name, values in expected.items():
        assert compute_scores(load_metric(name), *glyphs) == pytest.approx(values, abs=1e-6)
        assert compute_scores(load_metric(name), glyphs[0], glyphs[0]) == pytest.approx(
            [float(name == "ssim")] * len(TEXT)
        )
