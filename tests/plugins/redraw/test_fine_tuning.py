import numpy as np
import pytest
import torch

from fontbench_redraw.fine_tuning import rasterize_inputs
from fontbench_redraw.layout import FineTuningSet
from fontbench_redraw.strokes import ANCHOR_COUNT
from support.strokes import KAI, SANS


@pytest.mark.parametrize("is_perceptual", [False, True])
def test_a_badly_registered_reference_has_its_own_skeleton_as_input(is_perceptual):
    strokes = [SANS.get_strokes("永"), SANS.get_strokes("我")]
    targets = 255 - np.stack(
        [strokes[0].draw_polylines(128, 5), KAI.get_strokes("我").draw_polylines(128, 2)]
    )
    dataset = FineTuningSet(strokes, *torch.zeros(2, 2, ANCHOR_COUNT, 2))
    for registered, misregistered in rasterize_inputs(dataset, targets, is_perceptual=is_perceptual):
        assert np.array_equal(registered, strokes[0].rasterize(128))
        assert (targets[1][misregistered < 64] == 0).mean() > 0.97
