"""The corpora: their faces, as the `.tsv` files list them, and their characters."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from fontbench.glyphs.store import Decomposition, Role
from fontbench_datasets.characters.hangul import decompose_syllable, select_covering_syllables
from fontbench_datasets.characters.lists import get_common_characters, get_hangul_syllables, select_unseen
from fontbench_datasets.corpus.archives import Archive

HANGUL_UNSEEN_COUNT = 346  # the same fraction as in the Han corpora
FACE_TABLES = {
    "open": ("faces.tsv",),
    "open_v2": ("faces.tsv", "faces_v2.tsv"),
    "hangul": ("faces_hangul.tsv",),
}


class CorpusFace(msgspec.Struct, frozen=True, rename={"excluded_characters": "wrong"}):
    """The encoded fields, `style` included, are hashed into the name of the store's directory."""

    name: str
    role: Role
    lineage: str
    style: str
    licence: str
    starter: bool
    excluded_characters: str  # their glyph is faulty, or is another form of the character
    member: str  # a path in the archive, or a pattern that matches the slices of a web font
    index: int
    archive: Archive

    def filter_included(self, characters: str) -> str:
        return "".join(character for character in characters if character not in self.excluded_characters)


@dataclass(frozen=True)
class Corpus:
    name: str
    faces: Sequence[CorpusFace]
    characters: str
    unseen: str
    decompositions: Mapping[str, Decomposition] | None = None  # None: the bundled table


def load_corpus(name: str) -> Corpus:
    faces = load_corpus_faces(name)
    return (
        _build_hangul_corpus(faces)
        if name == "hangul"
        else build_han_corpus(name, faces, get_common_characters())
    )


def _build_hangul_corpus(faces: Sequence[CorpusFace]) -> Corpus:
    """The covering syllables are seen, and come first, so the reference set is selected from them."""
    syllables = get_hangul_syllables()
    cover = select_covering_syllables(syllables)
    remaining = "".join(syllable for syllable in syllables if syllable not in cover)
    unseen = select_unseen(remaining, HANGUL_UNSEEN_COUNT)
    decompositions = {syllable: decompose_syllable(syllable) for syllable in syllables}
    return Corpus("hangul", faces, cover + remaining, unseen, decompositions)


def build_han_corpus(name: str, faces: Sequence[CorpusFace], characters: str) -> Corpus:
    """Every Han corpus has the same unseen characters, so weights from one can be scored on another."""
    return Corpus(name, faces, characters, select_unseen(get_common_characters()))


def load_corpus_faces(name: str = "open") -> list[CorpusFace]:
    rows = (row for table in FACE_TABLES[name] for row in _read_table(table))
    return [msgspec.convert({**row, "archive": row}, CorpusFace, strict=False) for row in rows]


def load_outline_digests() -> dict[str, str]:
    """Each face's `FaceRenderer.outline_digest`, over the included characters of its corpus."""
    return {row["name"]: row["digest"] for row in _read_table("outline_digests.tsv")}


def _read_table(file_name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(file_name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
