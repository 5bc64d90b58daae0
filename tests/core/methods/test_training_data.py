import numpy as np
import pytest
import torch

from fontbench.glyphs.skeleton import render_skeleton
from fontbench.glyphs.tensors import to_tensor
from fontbench.methods import Style, device_store
from fontbench.methods.augmentation import Distortion
from fontbench.methods.device_store import DeviceGlyphStore
from fontbench.runs.training import build_train_state

SHEARED = Distortion(0.8, 1.0, 0.2)


@pytest.fixture
def data(build_factory, probe):
    return build_train_state(build_factory("model=probe")).data


@pytest.mark.parametrize("mode", ["on demand", "preloaded", "streamed"])
def test_a_store_gathers_the_glyphs_on_disk(store, monkeypatch, mode):
    if mode == "streamed":
        monkeypatch.setattr(device_store, "MAX_HOST_BYTES", 1000)
        monkeypatch.setattr(torch, "empty", lambda *_, **__: pytest.fail("it allocated the whole store"))
    faces, random = store.get_faces("train"), np.random.default_rng(0)
    glyphs = DeviceGlyphStore(faces, torch.device("cpu"), preload=mode == "preloaded")
    for _ in range(5):
        keys = [(face, faces[face].characters[random.integers(9)]) for face in random.integers(3, size=12)]
        expected = np.concatenate([faces[face].read(character) for face, character in keys])
        assert torch.equal(glyphs.gather(keys), to_tensor(expected))


def test_a_glyph_is_transformed_once(store):
    calls, faces = [], store.get_faces("train")
    glyphs = DeviceGlyphStore(faces, torch.device("cpu"), lambda glyph: calls.append(glyph) or glyph)
    for _ in range(2):
        glyphs.gather([(1, faces[1].characters[0])] * 3)
    assert len(calls) == 1


def test_an_unseen_character_is_unavailable(data, store):
    for gather in (data.glyphs, data.content):
        with pytest.raises(ValueError, match="not found"):
            gather([(Style(0), store.catalogue.unseen[0])])


def test_content_comes_from_the_target_its_source_or_the_content_font_in_order(data, store):
    characters, (content_font,) = data.characters[:4], store.get_faces("content")
    targets = zip([Style(0), Style(1, aligned=True), Style(0), Style(0)], characters, strict=True)
    faces = data.faces[2], data.faces[1], content_font, data.faces[1]
    expected = [render_skeleton(face.read(c)[0]) for face, c in zip(faces, characters, strict=True)]
    actual = data.content(targets, [Style(2), Style(2), None, Style(1)])
    assert torch.equal(actual, to_tensor(np.stack(expected)))


def test_aligned_content_lies_on_its_augmented_target(data):
    aligned, unaligned = ([(Style(2, SHEARED, flag), data.characters[5])] for flag in (True, False))
    background = data.glyphs(aligned) > 0.99
    assert (1 - data.content(aligned))[background].sum() < 0.1 * (1 - data.content(unaligned))[
        background
    ].sum()


def test_augmentation_changes_only_the_glyphs_of_its_style(data):
    character = data.characters[5]
    plain, sheared, plain_again = data.glyphs((Style(2, d), character) for d in (None, SHEARED, None))
    assert torch.equal(plain, to_tensor(data.faces[2].read(character))[0])
    assert torch.equal(plain, plain_again)
    assert float((1 - sheared).sum() / (1 - plain).sum()) == pytest.approx(0.8, abs=0.05)
