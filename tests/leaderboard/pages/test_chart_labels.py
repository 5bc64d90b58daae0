import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fontbench_leaderboard.pages.chart_labels import spread_labels


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_labels_keep_their_order_and_never_overlap(positions):
    spread = np.array(spread_labels(positions, 0.05))
    assert np.all(np.diff(spread[np.argsort(positions, kind="stable")]) > 0.05 - 1e-9)
    assert 0 <= spread.min() <= spread.max() <= 1 + 1e-9


def test_only_crowded_labels_move():
    assert np.allclose(spread_labels([0.9, 0.5, 0.5, 0.1], 0.1), [0.9, 0.45, 0.55, 0.1])
