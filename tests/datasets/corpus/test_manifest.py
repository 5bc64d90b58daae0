from collections import Counter

import pytest

from fontbench.files import compute_digest
from fontbench.glyphs.store import Catalogue, Face, FaceGlyphs, GlyphStore
from fontbench.protocol.benchmark import Benchmark
from fontbench.protocol.definition import VERSION
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.corpus.manifest import load_corpus, load_outline_digests


def define_protocol(corpus):
    """The protocol if no face lacks a character, which holds for every test face."""
    store = GlyphStore.__new__(GlyphStore)
    faces = [
        Face(name=f.name, role=f.role, characters=f.filter_included(corpus.characters), digest="", file="f")
        for f in corpus.faces
    ]
    store.catalogue = Catalogue(
        name=corpus.name,
        size=64,
        characters=corpus.characters,
        unseen=corpus.unseen,
        faces=faces,
        decompositions=get_decompositions(corpus.characters, corpus.decompositions),
    )
    store.faces = {face.name: FaceGlyphs(face.name, None, 64, face.characters) for face in faces}
    return Benchmark(store, None).protocol


@pytest.mark.parametrize(
    ("name", "role_counts", "character_counts", "digest"),
    [
        ("open", (1, 46, 6, 9), (3396, 500), "9c0813dd"),
        ("open_v2", (1, 72, 12, 20), (3396, 500), "8e00a055"),
        ("hangul", (1, 50, 6, 12), (2350, 346), "a3f9ab74"),
    ],
)
def test_each_corpus_is_pinned_and_keeps_every_lineage_in_one_split(
    name, role_counts, character_counts, digest
):
    corpus = load_corpus(name)
    faces, counts = corpus.faces, Counter(face.role for face in corpus.faces)
    assert tuple(counts[role] for role in ("content", "train", "validation", "test")) == role_counts
    lineage_splits = {(face.lineage, face.role.replace("content", "train")) for face in faces}
    assert len(lineage_splits) == len({face.lineage for face in faces})
    assert len({face.lineage for face in faces if face.role == "test"}) == counts["test"]
    assert (len(set(corpus.characters)), len(corpus.unseen)) == character_counts
    assert {face.name for face in faces} <= load_outline_digests().keys()
    # A changed hash would make every user render the corpus again.
    assert compute_digest(VERSION, faces, corpus.characters)[:8] == digest


def test_open_v2_has_the_characters_and_references_of_open():
    first, second = (define_protocol(load_corpus(name)) for name in ("open", "open_v2"))
    assert (first.reference_set, first.scored) == (second.reference_set, second.scored)


def test_the_hangul_references_cover_every_jamo_in_every_face():
    corpus = load_corpus("hangul")
    references = define_protocol(corpus).reference_set
    for face in corpus.faces:
        parts = [corpus.decompositions[syllable].parts for syllable in face.filter_included(references)]
        slots = [{(*jamo, None)[slot] for jamo in parts} for slot in range(3)]
        assert [len(slot) for slot in slots] == [19, 21, 28]
