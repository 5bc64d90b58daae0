import numpy as np

from fontbench.glyphs.tensors import to_pixels


def test_median_takes_the_three_nearest_faces_that_have_the_character(build_factory, store):
    median, characters = build_factory("model=median").build(), store.catalogue.unseen
    first, second, third, content = (store.faces[name] for name in ("train1", "train2", "train3", "content0"))
    empty = first.restrict_to("")

    def generate(*ranking):
        return to_pixels(median.generate([*ranking, content], characters))

    expected = np.sort([face.read(characters) for face in (first, second, third)], axis=0)[1]
    assert np.array_equal(generate(empty, first, second, third, first), expected)
    assert np.array_equal(generate(empty, second), second.read(characters))
    assert np.array_equal(generate(empty), content.read(characters))
