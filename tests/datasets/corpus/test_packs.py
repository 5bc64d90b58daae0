import lzma
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from fontbench.errors import NewerFormatError, UserError
from fontbench.protocol.benchmark import Benchmark
from fontbench_datasets import faces
from fontbench_datasets.corpus import pack_command, packs, sources
from fontbench_datasets.corpus.manifest import build_han_corpus
from fontbench_datasets.corpus.prepare import render_store
from support.synthetic import CHARACTERS

STORED_PACK = Path(__file__).parents[2] / "assets" / "stored" / "packs" / "1.zip"


@pytest.fixture
def pinned_corpus(corpus, monkeypatch):
    """The corpus, with the outline digests of its archives pinned, and no package client on PATH."""
    digests = {
        extracted.face.name: extracted.renderer.outline_digest
        for source in sources.fetch_sources(corpus, ["mirror"])
        for extracted in source.extract_faces(CHARACTERS)
    }
    monkeypatch.setattr(sources, "load_outline_digests", lambda: digests)
    monkeypatch.setattr(faces, "cpu_count", lambda: 1)  # a worker process would not see the patch
    monkeypatch.setenv("PATH", "")
    return build_han_corpus("test", corpus, CHARACTERS)


@pytest.fixture
def extracted_pack(pinned_corpus):
    pack_command.write_pack(pinned_corpus, Path("pack.zip"), ["mirror"])
    shutil.unpack_archive("pack.zip", "extracted")
    return Path("extracted")


@pytest.mark.parametrize(
    "mirror", ["pack.zip", "extracted", str(STORED_PACK)], ids=["file", "directory", "stored"]
)
def test_a_pack_gives_the_protocol_and_pixels_of_the_archives(
    pinned_corpus, extracted_pack, mirror, monkeypatch
):
    expected = render_store(pinned_corpus, 32, ["mirror"])
    monkeypatch.setenv("FONTBENCH_CACHE", str(Path("empty").absolute()))
    store = render_store(pinned_corpus, 32, [mirror])
    assert store.directory != expected.directory
    assert Benchmark(store, None).protocol.id == Benchmark(expected, None).protocol.id
    for name, face in expected.faces.items():
        assert np.array_equal(store.faces[name].read(face.characters), face.read(face.characters))


def test_a_pack_has_licences_and_repacks_to_the_same_notices(pinned_corpus, extracted_pack):
    notice = (extracted_pack / "licences/b.txt").read_text()
    for text in ("Licence: OFL-1.1", "debian fonts-a 1:2", "Copyright of fonts-a", "SIL OPEN FONT LICENSE"):
        assert text in notice
    pack_command.write_pack(pinned_corpus, Path("second.zip"), ["pack.zip"])
    assert zipfile.Path("second.zip", "licences/b.txt").read_text() == notice


def test_other_outlines_are_refused_and_leave_no_face(pinned_corpus, extracted_pack):
    shutil.copy(extracted_pack / "a.tar.xz", extracted_pack / "b.tar.xz")
    with pytest.raises(UserError, match="outline digest mismatch: b in extracted"):
        render_store(pinned_corpus, 32, ["extracted"])
    assert not list(Path("cache").rglob("b.*"))


def test_the_package_clients_supply_the_faces_that_a_pack_lacks(pinned_corpus, extracted_pack):
    (extracted_pack / "c.tar.xz").unlink()
    with pytest.raises(UserError, match=r"b-2\.tgz needs npm"):
        render_store(pinned_corpus, 32, ["extracted"])
    assert len(render_store(pinned_corpus, 32, ["extracted", "mirror"]).faces) == 3


def test_damaged_oversized_and_newer_packs_are_refused(pinned_corpus, extracted_pack, monkeypatch):
    Path("truncated.zip").write_bytes(Path("pack.zip").read_bytes()[:-100])
    shutil.make_archive("unrelated", "zip", "mirror")
    for name in ("truncated.zip", "unrelated.zip"):
        with pytest.raises(UserError, match=f"data.mirror={name} is damaged or is not a pack"):
            render_store(pinned_corpus, 32, [name])
    monkeypatch.setattr(packs, "MAX_FACE_BYTES", 2**22)
    (extracted_pack / "a.tar.xz").write_bytes(lzma.compress(bytes(2**23), preset=0))
    with pytest.raises(UserError, match="a is truncated, or larger than 4 MB"):
        render_store(pinned_corpus, 32, ["extracted"])
    (extracted_pack / "pack.json").write_text('{"format": 2}')
    with pytest.raises(NewerFormatError):
        render_store(pinned_corpus, 32, ["extracted"])


def test_the_command_checks_its_options_and_keeps_an_existing_file(pinned_corpus, monkeypatch, capsys):
    monkeypatch.setattr(pack_command, "load_corpus", lambda _: pinned_corpus)
    Path("out.zip").write_text("existing")
    for arguments, cause in [
        (["data=fonts", "out=a.zip"], "open, open_v2, hangul"),
        (["data=open"], "out= must name"),
        (["data=open", "out=out.zip"], "replace=true"),
        (["data=open", "out=out.zip", "replace=true"], "not installed"),
    ]:
        with pytest.raises(UserError, match=cause):
            pack_command.pack_corpus(arguments)
    assert Path("out.zip").read_text() == "existing"
    pack_command.pack_corpus(["data=open", "out=out.zip", "replace=true", "data.mirror=mirror"])
    assert "3 faces" in capsys.readouterr().out
    assert packs.Pack(Path("out.zip")).list_faces() == {"a", "b", "c"}
