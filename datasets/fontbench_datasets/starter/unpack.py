"""`data=starter` and `data=corner`: turns the pack's WebP strips into a store, once."""

from collections.abc import Collection
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from fontbench.files import cache_folder, compute_file_digest, lock_directory, read_record
from fontbench.glyphs.store import CATALOGUE, Catalogue, GlyphStore, write_face
from fontbench.plugins import DataConfig

PACK = Path(__file__).with_name("pack")
STRIP_COLUMNS = 8  # a WebP image is at most 16,383 px tall
CORNER = (
    *("arphic-kaiti-gb", "noto-sans-sc-400", "noto-serif-sc-900", "yomogi"),
    *("seto", "lxgw-wenkai-regular", "smiley-sans"),
)


def unpack_starter(_: DataConfig) -> GlyphStore:
    return _unpack("starter", None)


def unpack_corner(_: DataConfig) -> GlyphStore:
    return _unpack("corner", CORNER)


def _unpack(name: str, face_names: Collection[str] | None) -> GlyphStore:
    directory = cache_folder() / "stores" / f"{name}-{compute_file_digest(PACK / CATALOGUE)[:8]}"
    with lock_directory(directory, wait=True):
        if (directory / CATALOGUE).is_file():
            return GlyphStore(directory)
        catalogue = read_record(PACK / CATALOGUE, Catalogue)
        faces = [face for face in catalogue.faces if face_names is None or face.name in face_names]
        size = catalogue.size
        for face in faces:
            with Image.open(PACK / f"{face.name}.webp") as strip:
                grid = np.asarray(strip.getchannel("G")).reshape(-1, size, STRIP_COLUMNS, size)
            write_face(
                directory / face.file, grid.swapaxes(1, 2).reshape(-1, size, size)[: len(face.characters)]
            )
        return GlyphStore.finish(directory, msgspec.structs.replace(catalogue, name=name, faces=faces))
