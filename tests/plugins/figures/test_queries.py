import numpy as np

from fontbench_figures.queries import select_queries


def test_queries_find_the_longest_stroke_and_the_first_part():
    glyph = np.full((64, 64), 255, np.uint8)
    glyph[16:48, 10:14] = glyph[2:62, 42:46] = 0
    queries = select_queries(glyph, 8, "a")
    assert queries["stroke"][:, 5].all()
    assert queries["stroke"].sum() == 8
    assert np.argwhere(queries["component"]).tolist() == [[row, 1] for row in range(2, 6)]
    assert (queries["point"] & queries["component"]).sum() == 1
    assert np.array_equal(select_queries(glyph.T, 8, "d")["component"], queries["component"].T)
    assert all(mask.any() for mask in select_queries(np.full_like(glyph, 255), 8, "").values())
