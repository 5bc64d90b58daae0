"""Writes the bundled skeletons from the open corpus."""

import lzma
import re
from functools import partial
from io import BytesIO

import numpy as np
from fontTools.ttLib import TTFont

from fontbench.files import write_bytes, write_record
from fontbench.glyphs.skeleton import skeletonize_glyph
from fontbench.glyphs.store import FaceGlyphs
from fontbench_datasets.characters.lists import parse_characters
from fontbench_datasets.corpus.archives import fetch_archive, read_members
from fontbench_datasets.corpus.manifest import CorpusFace, load_corpus_faces
from fontbench_datasets.corpus.prepare import render_corpus
from fontbench_datasets.faces import run_in_parallel
from fontbench_datasets.fonts.credits import COPYRIGHT_NAME_ID, Credit
from fontbench_datasets.skeletons.bundled import (
    INDEX_PATH,
    PACK_DIRECTORY,
    SKELETON_SIZE,
    SkeletonIndex,
)

CONTENT_FACE = "arphic-kaiti-gb"
FACE_NAMES = ("noto-sans-sc-100", "noto-sans-sc-700", "noto-serif-sc-400", CONTENT_FACE)


def _write_skeletons(face: FaceGlyphs) -> None:
    bits = np.stack(
        [np.packbits(skeletonize_glyph(face.read(character)[0]), axis=1) for character in face.characters]
    )
    write_bytes(PACK_DIRECTORY / f"{face.name}.xz", lzma.compress(bits.tobytes()))


def _read_credit(face: CorpusFace) -> Credit:
    """The notice comes from the font's name table, and the terms from its package."""
    archive = fetch_archive(face.archive, ())
    text = next(read_members(archive, ["usr/share/doc/*/copyright", "package/LICENSE"]))[1].decode()
    terms = re.search(
        r"(SIL OPEN FONT LICENSE Version|ARPHIC PUBLIC LICENSE\n).*?(?=\n={20}|\Z)", text, re.DOTALL
    )
    assert terms is not None
    font = TTFont(BytesIO(next(read_members(archive, [face.member]))[1]))
    return Credit(
        name=face.name,
        licence=face.licence,
        notice=font["name"].getDebugName(COPYRIGHT_NAME_ID),
        terms=terms[0].strip(),
    )


def rebuild_skeletons() -> None:
    corpus = {face.name: face for face in load_corpus_faces()}
    faces = [corpus[name] for name in FACE_NAMES]
    store = render_corpus("redraw-sources", faces, parse_characters("gb2312"), SKELETON_SIZE, ())
    run_in_parallel("Skeletonising", [partial(_write_skeletons, face) for face in store.faces.values()])
    index = SkeletonIndex(
        faces=list(map(_read_credit, faces)),
        characters={name: store.faces[name].characters for name in FACE_NAMES},
        content_face=CONTENT_FACE,
    )
    write_record(INDEX_PATH, index)
