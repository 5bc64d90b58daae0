"""Reads the bundled skeletons and their licences. `rebuild.py` writes them."""

import lzma
from functools import cache, partial
from pathlib import Path

import cv2
import msgspec
import numpy as np

from fontbench.files import Record, read_record
from fontbench.glyphs.store import FaceGlyphs, InMemoryFace, Pixels
from fontbench_datasets.fonts.credits import Credit

PACK_DIRECTORY = Path(__file__).with_name("pack")
INDEX_PATH = PACK_DIRECTORY / "pack.json"
SKELETON_SIZE = 128


class SkeletonIndex(Record, kw_only=True, frozen=True):
    faces: list[Credit]
    characters: dict[str, str]  # face name -> its characters, in row order
    content_face: str = msgspec.field(name="content")


@cache
def _load_index() -> SkeletonIndex:
    return read_record(INDEX_PATH, SkeletonIndex)


def get_credit(name: str, licence: str = "") -> Credit:
    """The full credit of a bundled face. Any other face gets only `name` and `licence`."""
    default = Credit(name=name, licence=licence)
    return next((face for face in _load_index().faces if face.name == name), default)


@cache
def _load_packed_bits(name: str) -> Pixels:
    packed = lzma.decompress((PACK_DIRECTORY / f"{name}.xz").read_bytes())
    return np.frombuffer(packed, np.uint8).reshape(-1, SKELETON_SIZE, SKELETON_SIZE // 8)


def _read_skeleton(name: str, character: str) -> Pixels:
    row_index = _load_index().characters[name].index(character)
    return 255 - 255 * np.unpackbits(_load_packed_bits(name)[row_index], axis=1)


def load_skeleton_faces() -> list[FaceGlyphs]:
    """Faces whose lines are one pixel wide. The first is a plain sans-serif."""
    return [
        InMemoryFace(name, PACK_DIRECTORY, SKELETON_SIZE, characters, partial(_read_skeleton, name))
        for name, characters in _load_index().characters.items()
    ]


def load_content_skeletons(size: int) -> FaceGlyphs:
    """The content face's skeletons, thickened so that they survive resizing to `size`."""
    name = _load_index().content_face

    def render_glyph(character: str) -> Pixels:
        thickened = cv2.erode(_read_skeleton(name, character), np.ones((3, 3), np.uint8))
        return np.asarray(cv2.resize(thickened, (size, size), interpolation=cv2.INTER_AREA))

    return InMemoryFace(name, PACK_DIRECTORY, size, _load_index().characters[name], render_glyph)
