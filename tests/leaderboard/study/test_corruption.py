import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fontbench_leaderboard.study.corruption import corrupt_glyph
from support.synthetic import CHARACTERS, render_glyph


@given(st.sampled_from(CHARACTERS), st.integers(0, 1000))
def test_corruption_erases_the_stated_fraction_of_the_ink(character, seed):
    glyph = render_glyph(character, 1, 64)
    corrupted = corrupt_glyph(glyph, np.random.default_rng(seed))
    assert ((glyph == 0) & (corrupted == 255)).sum() >= 0.39 * (glyph == 0).sum()
