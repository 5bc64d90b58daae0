from pathlib import Path

import numpy as np
import pytest
import torch

from fontbench.protocol.benchmark import Benchmark
from support.synthetic import ROLES, build_store, render_glyph


def test_training_receives_training_faces_and_seen_characters_only(cli, probe, smoke_options, store):
    cli("run", "model=probe", *smoke_options)
    (data,) = probe.seen["training"]
    assert [face.name for face in data.faces] == ["train1", "train2", "train3"]
    for face in data.faces:
        assert not set(face.characters) & set(store.catalogue.unseen)
        with pytest.raises(KeyError):
            face.read(store.catalogue.unseen[0])


def test_a_generator_receives_references_and_nothing_else_of_a_face(cli, probe, smoke_options, store):
    cli("run", "model=probe", *smoke_options, "references=3", "trainer.previews=0")
    first_three = Benchmark(store, 6).protocol.reference_set[:3]
    assert [references.characters for references in probe.seen["references"]] == [first_three] * 2
    assert all(not context.training_faces for context in probe.seen["contexts"])


def test_held_out_glyphs_change_neither_the_weights_nor_the_output(cli, smoke_options, store):
    """Replacing every held-out glyph with noise must change only the scores."""
    from safetensors.torch import load_file

    references = Benchmark(store, 6).protocol.reference_set

    def render_noise_where_held_out(character, design, size):
        visible = {"content": True, "train": character not in store.catalogue.unseen}
        if visible.get(ROLES[design], character in references):
            return render_glyph(character, design, size)
        return np.random.default_rng(ord(character)).integers(0, 256, (size, size), np.uint8)

    noisy = build_store(Path("noisy"), glyph=render_noise_where_held_out)
    cli("run", "model=fsfont", *smoke_options, "results=a")
    cli("run", "model=fsfont", *smoke_options, "results=b", f"data.path={noisy.directory}")
    first, second = (next(Path(results).glob("fsfont-*")) for results in "ab")
    torch.testing.assert_close(
        *(load_file(run / "weights.safetensors") for run in (first, second)), rtol=0, atol=0
    )
    assert (first / "glyphs.npz").read_bytes() == (second / "glyphs.npz").read_bytes()
    assert (first / "scores.csv").read_bytes() != (second / "scores.csv").read_bytes()
