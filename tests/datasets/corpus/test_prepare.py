import shutil
from pathlib import Path

import msgspec
import pytest

from fontbench.errors import UserError
from fontbench.files import compute_file_digest
from fontbench_datasets.corpus import archives
from fontbench_datasets.corpus.prepare import render_corpus
from support.synthetic import CHARACTERS, build_font


def test_a_github_face_is_downloaded_from_its_commit(corpus, mirror_url, monkeypatch):
    path = build_font(Path("mirror/github/owner/repository/0123abc/字体 A.otf"), 3)
    archive = archives.Archive(
        "github",
        "owner/repository",
        "0123abc",
        "owner/repository/0123abc/字体 A.otf",
        compute_file_digest(path),
        path.stat().st_size,
    )
    faces = [*corpus, msgspec.structs.replace(corpus[1], name="d", member="", archive=archive)]
    monkeypatch.setattr(archives, "GITHUB_URL", f"{mirror_url}/unreachable")
    with pytest.raises(UserError, match=r"could not get 字体 A\.otf from GitHub .*name a pack"):
        render_corpus("test", faces, CHARACTERS, 32, ["mirror"])
    monkeypatch.setattr(archives, "GITHUB_URL", f"{mirror_url}/github")
    assert len(render_corpus("test", faces, CHARACTERS, 32, ["mirror"]).faces["d"].characters) == 60


def test_a_mistyped_mirror_is_named(corpus):
    with pytest.raises(UserError, match=r"data\.mirror=pakc\.zip does not exist"):
        render_corpus("test", corpus, CHARACTERS, 32, ["pakc.zip"])


def test_a_mirror_is_fetched_checked_and_rendered_without_excluded_glyphs(corpus, mirror_url):
    store = render_corpus("test", corpus, CHARACTERS, 32, [f"{mirror_url}/lacks-them", mirror_url])
    assert [len(face.characters) for face in store.faces.values()] == [60, 60, 59]
    assert "的" not in store.faces["c"]
    assert render_corpus("test", corpus, CHARACTERS, 40, ["no such directory"]).catalogue.size == 40


def test_a_checksum_mismatch_is_named_and_preparing_resumes(corpus):
    damaged = Path("mirror", corpus[2].archive.path)
    original = damaged.read_bytes()
    damaged.write_bytes(original[:-1])
    with pytest.raises(UserError, match=r"checksum mismatch: .*b-2\.tgz"):
        render_corpus("test", corpus, CHARACTERS, 32, ["mirror"])
    damaged.write_bytes(original)
    store = render_corpus("test", corpus, CHARACTERS, 32, ["mirror"])

    (store.directory / "store.json").unlink()
    store.faces["c"].path.unlink()
    shutil.rmtree("mirror/pool")
    assert render_corpus("test", corpus, CHARACTERS, 32, ["mirror"]).catalogue == store.catalogue
