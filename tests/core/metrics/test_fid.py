import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

from fontbench.metrics.fid import compute_frechet_distance


@given(st.integers(0, 999), st.integers(1, 6))
def test_the_frechet_distance_matches_the_textbook_formula(seed, features):
    generator = np.random.default_rng(seed)
    a, b = generator.normal(size=(40, features)), generator.normal(1, 2, size=(30, features))
    first, second = np.atleast_2d(np.cov(a.T)), np.atleast_2d(np.cov(b.T))
    trace = np.trace(first + second - 2 * scipy.linalg.sqrtm(first @ second).real)
    assert compute_frechet_distance(a, b) == pytest.approx(np.square(a.mean(0) - b.mean(0)).sum() + trace)
    assert compute_frechet_distance(a[:3], a[:3]) == pytest.approx(0, abs=1e-9)
