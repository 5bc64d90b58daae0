from pathlib import Path

import numpy as np
import pytest

from fontbench.glyphs.store import InMemoryFace
from fontbench_datasets.user_fonts.similarity import compute_similarities, find_similar_pairs


def build_face(characters, bar_width):
    glyph = np.full((32, 32), 255, np.uint8)
    glyph[:, :bar_width] = glyph[:8] = 0
    return InMemoryFace("face", Path(), 32, characters, lambda _: glyph)


@pytest.mark.parametrize(
    ("characters", "threshold", "expected"),
    [
        ("永和九年", None, True),
        ("永和九年岁在癸a", None, True),
        ("가나다라", None, False),
        ("abcd", None, False),
        ("абвг", None, False),
        ("abcd", 0.86, True),
        ("永和九年", 0.95, False),
    ],
)
def test_the_default_threshold_follows_the_script(characters, threshold, expected):
    faces = [build_face(characters, width) for width in (8, 10, 8)]
    assert 0.88 < compute_similarities(faces)[0][0, 1] < 0.92
    assert find_similar_pairs(faces, threshold)[0].tolist() == [True, expected, True]


def test_faces_without_shared_characters_are_not_similar():
    assert not find_similar_pairs([build_face("abcd", 8), build_face("永和九年", 8)], None)[0, 1]
