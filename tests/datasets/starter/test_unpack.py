from fontbench.glyphs.store import face_digest
from fontbench.protocol.benchmark import Benchmark
from fontbench_datasets.characters.lists import get_common_characters, select_unseen
from fontbench_datasets.corpus.manifest import load_corpus_faces
from fontbench_datasets.starter.unpack import PACK, unpack_starter


def test_the_starter_pack_is_small_complete_and_credited():
    store, manifest = unpack_starter(None), {face.name: face for face in load_corpus_faces()}
    assert sum(path.stat().st_size for path in PACK.rglob("*")) < 15e6
    assert store.faces.keys() == {name for name, face in manifest.items() if face.starter}
    assert len(store.get_faces("test")) == 9
    assert set(store.catalogue.unseen) == set(select_unseen(get_common_characters())) & set(
        store.catalogue.characters
    )
    credits = (PACK / "CREDITS.md").read_text(encoding="utf-8")
    for face in store.catalogue.faces:
        pixels = store.faces[face.name].read(face.characters)
        assert (
            face_digest({c: p.tobytes() for c, p in zip(face.characters, pixels, strict=True)}) == face.digest
        )
        assert not set(manifest[face.name].excluded_characters) & set(face.characters)
        notice = credits.split(f"| {face.name} |")[1].split("](")[1].split(")")[0]
        assert (PACK / notice).stat().st_size > 500


def test_the_quick_protocol_has_not_drifted():
    """Published scores carry this id. If it must change, raise the protocol's version."""
    assert Benchmark(unpack_starter(None), 50).protocol.id == "7568a4c5192e"
