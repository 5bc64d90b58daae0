from fontbench_datasets.characters.lists import parse_characters
from fontbench_datasets.corpus.manifest import load_corpus_faces
from fontbench_datasets.skeletons.bundled import PACK_DIRECTORY, get_credit, load_skeleton_faces


def test_the_pack_is_small_covers_gb2312_and_holds_no_held_out_face():
    roles = {face.name: face.role for face in load_corpus_faces()}
    assert sum(path.stat().st_size for path in PACK_DIRECTORY.iterdir()) < 10e6
    assert len(load_skeleton_faces()) == 4
    for face in load_skeleton_faces():
        assert set(face.characters) > set(parse_characters("gb2312-1"))
        assert len(face.characters) >= 6730
        assert roles[face.name] in ("train", "content")
        assert get_credit(face.name).notice
