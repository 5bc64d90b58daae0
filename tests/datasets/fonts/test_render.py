from pathlib import Path

import numpy as np
import pytest

from support.rendering import render_face
from support.synthetic import build_font


def measure_ink_centre(pixels):
    rows, columns = np.nonzero(pixels < 128)
    return (columns.min() + columns.max() + 1) / 2, (rows.min() + rows.max() + 1) / 2


def test_a_face_is_centred_as_a_whole_whatever_its_line_metrics():
    common_glyphs = {character: [(300, -200, 900, 400)] for character in "甲乙丙"}
    glyphs = render_face(
        build_font(Path("a.ttf"), characters="", glyphs=common_glyphs | {"𠮷": [(300, 200, 500, 400)]}),
        characters="甲乙丙𠮷",
        size=100,
    )
    assert measure_ink_centre(glyphs["甲"].pixels) == pytest.approx((50, 50), abs=1)
    assert measure_ink_centre(glyphs["𠮷"].pixels) == pytest.approx((50 - 17.6, 50 - 17.6), abs=1)
