"""Reads a pack: a zip file with `pack.json`, a `FACE.tar.xz` of font subsets for each face, and licences.

A directory with such `FACE.tar.xz` files is an extracted pack.
"""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from fontbench.errors import UserError, get_first_line
from fontbench.files import Record, decode_record

INDEX_FILE = "pack.json"
SUBSET_SUFFIX = ".tar.xz"
LICENCE_DIRECTORY = "licences"
MAX_FACE_BYTES = 128 * 2**20  # decompressed
MAX_SLICE_COUNT = 1000


class PackIndex(Record, kw_only=True, frozen=True):
    data: str


@dataclass(frozen=True)
class Pack:
    path: Path

    def list_faces(self) -> set[str]:
        with self._open() as root:
            names = [entry.name for entry in root.iterdir()]
            if INDEX_FILE in names or self.path.is_file():
                decode_record(_read_limited(root / INDEX_FILE), PackIndex, self.path)
        return {name.removesuffix(SUBSET_SUFFIX) for name in names if name.endswith(SUBSET_SUFFIX)}

    def read_fonts(self, face_name: str) -> list[bytes]:
        """One font, or the slices of a web font in order."""
        with self._open() as root:
            decompressor = lzma.LZMADecompressor(memlimit=MAX_FACE_BYTES)
            data = decompressor.decompress(_read_limited(root / (face_name + SUBSET_SUFFIX)), MAX_FACE_BYTES)
            if not decompressor.eof:
                raise ValueError(f"{face_name} is truncated, or larger than {MAX_FACE_BYTES >> 20} MB")
            with tarfile.open(fileobj=BytesIO(data), mode="r:") as tar:
                members = [member for member in tar if member.type == tarfile.REGTYPE and not member.sparse]
                if len(members) > MAX_SLICE_COUNT:
                    raise ValueError(f"{face_name} has more than {MAX_SLICE_COUNT:,} files")
                members.sort(key=lambda member: member.name)
                return [file.read() for member in members if (file := tar.extractfile(member))]

    def read_licence(self, face_name: str) -> str:
        """Empty if an extracted pack lacks the file."""
        with self._open() as root:
            path = root / LICENCE_DIRECTORY / f"{face_name}.txt"
            return _read_limited(path).decode() if path.is_file() else ""

    @contextmanager
    def _open(self) -> Iterator[Path | zipfile.Path]:
        try:
            if self.path.is_dir():
                yield self.path
            else:
                with zipfile.ZipFile(self.path) as file:
                    yield zipfile.Path(file)
        except (
            zipfile.BadZipFile,
            tarfile.TarError,
            lzma.LZMAError,
            zlib.error,
            FileNotFoundError,
            EOFError,
            RuntimeError,  # an encrypted member, or an unsupported compression method
            ValueError,
        ) as error:
            raise UserError(
                f"data.mirror={self.path} is damaged or is not a pack ({get_first_line(error)}); "
                "copy it again, or write one with `fontbench data pack`"
            ) from None


def _read_limited(path: Path | zipfile.Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_FACE_BYTES)
