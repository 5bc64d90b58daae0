import torch
from hypothesis import given
from hypothesis import strategies as st

from fontbench_redraw.unfolding import MIN_AFFINE_STRETCH, MIN_DISTANCE, MIN_STRETCH, unfold_displacement
from support.strokes import KAI, SANS


@given(st.sampled_from("一水永国赢"), st.integers(0, 999), st.floats(0, 0.3))
def test_no_displacement_brings_two_anchors_together(character, seed, amplitude):
    anchors = KAI.get_anchors(character)
    frequencies = 12 * torch.randn(2, 2, generator=torch.Generator().manual_seed(seed))
    positions = anchors[0, :, :2]
    unfolded = positions + unfold_displacement(anchors, amplitude * (anchors[..., :2] @ frequencies).sin())[0]
    before, after = torch.pdist(positions), torch.pdist(unfolded)
    is_distinct = before > 1.01 * MIN_DISTANCE / MIN_AFFINE_STRETCH
    assert (after / before)[is_distinct].min() > 0.99 * MIN_STRETCH * MIN_AFFINE_STRETCH


def test_two_strokes_cannot_swap():
    anchors = SANS.get_anchors("三")
    components, y = anchors[0, :, 2], anchors[0, :, 1]
    top, middle, _ = sorted((components == label for label in components.unique()), key=lambda m: y[m].mean())
    displacement = torch.zeros(1, len(y), 2)
    displacement[0, middle, 1] = y[top].mean() - y[middle].mean() - 0.05
    unfolded_y = y + unfold_displacement(anchors, displacement)[0, :, 1]
    assert unfolded_y[middle].min() > unfolded_y[top].max() + 0.05


def test_a_shear_is_unchanged():
    anchors = SANS.get_anchors("永国水")
    displacement = (anchors[..., :2] - 0.5) @ torch.tensor([[-0.15, -0.1], [-0.25, -0.1]])
    assert (unfold_displacement(anchors, displacement) - displacement).abs().max() < 1e-3
