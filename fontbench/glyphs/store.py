"""The glyph store: a directory with a catalogue and one raw array per face.

The catalogue is written last, so a directory without one is incomplete and never opened. It holds no
absolute path, so a store can be copied to another machine.
"""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from fontbench.errors import UserError
from fontbench.files import Record, open_atomic, read_record, write_record

type Pixels = NDArray[np.uint8]  # [glyphs, size, size], 255 is the background
type Role = Literal["content", "train", "validation", "test"]
type FileName = Annotated[str, msgspec.Meta(pattern=r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]*\Z")]

CATALOGUE = "store.json"
ROLES: tuple[Role, ...] = get_args(Role.__value__)
SIZES = range(16, 513)
_HIDDEN = "\0"


class Face(msgspec.Struct, kw_only=True, frozen=True):
    name: FileName
    role: Role
    characters: str  # in the order of the file's rows
    digest: str  # of the outlines, or of the pixels where the source is images
    file: FileName
    lineage: str = ""
    licence: str = ""


class Decomposition(msgspec.Struct, array_like=True, frozen=True):
    layout: str
    parts: tuple[str, ...]


class Catalogue(Record, kw_only=True, frozen=True):
    name: str
    size: Annotated[int, msgspec.Meta(ge=SIZES.start, lt=SIZES.stop)]
    characters: str  # most frequent first
    unseen: str
    faces: list[Face]
    decompositions: dict[str, Decomposition] = msgspec.field(default_factory=dict)
    # Each character's references, where the data set prescribes them.
    mapping: dict[str, str] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class FaceGlyphs:
    """Reads the glyphs of one face, or the subset that `restrict_to` allows."""

    name: str
    path: Path
    size: int
    rows: str  # the character in each row; a string, because a dict per face grows with the store

    @property
    def characters(self) -> str:
        return self.rows.replace(_HIDDEN, "")

    def __contains__(self, character: str) -> bool:
        return character in self.rows

    def filter_available(self, characters: Iterable[str]) -> str:
        """Those of `characters` that this face has, in their order."""
        available = set(self.rows)
        return "".join(character for character in characters if character in available)

    def restrict_to(self, allowed: Collection[str]) -> FaceGlyphs:
        return replace(self, rows="".join(c if c in allowed else _HIDDEN for c in self.rows))

    def read(self, characters: Iterable[str]) -> Pixels:
        rows = [self.get_row_index(character) for character in characters]
        glyphs = np.empty((len(rows), self.size, self.size), np.uint8)
        with self.path.open("rb", buffering=0) as file:
            for row, glyph in zip(rows, glyphs, strict=True):
                file.seek(row * glyph.size)
                if file.readinto(glyph.data) != glyph.size:
                    raise UserError(
                        f"{self.path} is truncated; delete {self.path.parent} and prepare it again"
                    )
        return glyphs

    def get_row_index(self, character: str) -> int:
        if (row := self.rows.find(character)) < 0:
            raise KeyError(f"{character} of {self.name} is not available here")
        return row


@dataclass(frozen=True)
class InMemoryFace(FaceGlyphs):
    """A face whose glyphs come from a function, not a file."""

    glyph: Callable[[str], Pixels]

    def read(self, characters: Iterable[str]) -> Pixels:
        return np.array([self.glyph(c) for c in characters], np.uint8).reshape(-1, self.size, self.size)


class GlyphStore:
    def __init__(self, directory: Path) -> None:
        if not (directory / CATALOGUE).is_file():
            raise UserError(
                f"{directory} has no {CATALOGUE}; name the directory that `fontbench data prepare` prints"
            )
        self.directory = directory
        self.catalogue = read_record(directory / CATALOGUE, Catalogue)
        size = self.catalogue.size
        self.faces: Mapping[str, FaceGlyphs] = {
            face.name: FaceGlyphs(face.name, directory / face.file, size, face.characters)
            for face in self.catalogue.faces
        }
        for face in self.faces.values():
            if not face.path.is_file() or face.path.stat().st_size != len(face.rows) * size * size:
                raise UserError(
                    f"{face.path} is missing or truncated; copy the store again, or delete {directory}"
                )

    @classmethod
    def finish(cls, directory: Path, catalogue: Catalogue) -> GlyphStore:
        """Make a store of `directory`, whose faces have been written by `write_face`."""
        write_record(directory / CATALOGUE, catalogue)
        return cls(directory)

    def get_faces(self, role: Role) -> list[FaceGlyphs]:
        return [self.faces[face.name] for face in self.catalogue.faces if face.role == role]

    def get_lineages(self) -> dict[str, str]:
        """The design of each face. A face with no recorded lineage is a design of its own."""
        return {face.name: face.lineage or face.name for face in self.catalogue.faces}


def write_face(path: Path, glyphs: Iterable[Pixels]) -> None:
    with open_atomic(path) as file:
        for glyph in glyphs:
            file.write(glyph.tobytes())


def face_digest(shapes: Mapping[str, bytes]) -> str:
    """One hash of a face's characters and their shapes, whatever their order."""
    hasher = hashlib.sha256()
    for character in sorted(shapes):
        hasher.update(character.encode() + hashlib.sha256(shapes[character]).digest())
    return hasher.hexdigest()
