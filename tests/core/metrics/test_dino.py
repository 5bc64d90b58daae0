import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter

from fontbench.glyphs.tensors import to_tensor
from fontbench.scoring.metric import Case
from support.metrics import compute_scores, load_metric


@pytest.fixture(scope="module")
def dino():
    return load_metric("dino")


def test_distances_are_those_of_the_reference_implementation(dino, glyphs):
    # From `transformers.Dinov2Model` 5.27: hidden state 6, after the final norm.
    sans = glyphs[0]
    assert compute_scores(dino, sans[:2], sans[2:4]) == pytest.approx([0.208798, 0.176347], abs=1e-5)


def test_distance_grows_from_identity_over_blur_and_another_font_to_blank(dino, glyphs):
    sans, serif = glyphs
    predictions = [sans, gaussian_filter(sans, (0, 1, 1)), serif, np.full_like(sans, 255)]
    distances = dino.score_all(list(map(to_tensor, predictions)), Case("face", "", to_tensor(sans)))
    assert distances[0] == pytest.approx(0, abs=1e-9)
    assert (np.diff(distances, axis=0) > 0).all()


def test_a_distance_depends_on_neither_the_batch_nor_the_order(dino, glyphs):
    generated, truth = (np.tile(face[:3], (6, 1, 1)) for face in glyphs)
    expected = compute_scores(dino, truth[:3], generated[:3])
    assert compute_scores(dino, generated, truth) == pytest.approx(np.tile(expected, 6), abs=1e-5)


@pytest.mark.parametrize("size", [16, 512])
def test_every_size_is_scored(dino, size):
    white = torch.ones(1, 1, size, size)
    assert dino.score(white * 0, Case("face", "一", white)) > 0
