import numpy as np
import torch

from fontbench.glyphs.tensors import to_pixels, to_tensor
from fontbench.methods import References


def test_blank_is_white_and_content_is_the_original_glyph(build_factory, store):
    characters = store.catalogue.unseen
    assert torch.all(build_factory("model=blank").build().generate(None, characters) == 1)
    assert np.array_equal(
        to_pixels(build_factory("model=content").build().generate(None, characters)),
        store.faces["content0"].read(characters),
    )


def test_nearest_copies_the_closest_training_face_that_has_the_character(build_factory, store):
    nearest, face, characters = (
        build_factory("model=nearest").build(),
        store.faces["train2"],
        store.catalogue.unseen,
    )
    reference_characters = nearest.context.reference_set
    ranking = nearest.adapt(References(reference_characters, to_tensor(face.read(reference_characters))))
    assert np.array_equal(to_pixels(nearest.generate(ranking, characters)), face.read(characters))
    assert {face.name for face in ranking} == {"train1", "train2", "train3", "content0"}
    ranking[0] = ranking[0].restrict_to(reference_characters)
    assert np.array_equal(to_pixels(nearest.generate(ranking, characters)), ranking[1].read(characters))
