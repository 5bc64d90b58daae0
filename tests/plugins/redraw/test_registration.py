import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fontbench_redraw.registration import chamfer_distance, displace_anchors, register_anchors
from fontbench_redraw.strokes import stack_anchors
from support.strokes import SANS, warp_strokes


@given(st.sampled_from("一永国赢想道"), st.integers(0, 999))
def test_registration_recovers_a_smooth_warp(character, seed):
    phases = np.random.default_rng(seed).uniform(0, 6, 2)
    anchors = SANS.get_anchors(character)
    target = stack_anchors([warp_strokes(character, lambda positions: 0.03 * np.sin(4 * positions + phases))])
    assert chamfer_distance(displace_anchors(anchors, register_anchors(anchors, target)), target) < 0.025
