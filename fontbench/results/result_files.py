"""Opens a file of a result, whether the result is a run's directory, a shipped one or a submission.

A submission is a ZIP file, and stands where a directory would: `a.fontbench/scores.csv` is one of its
members. Nothing is ever extracted.
"""

import bz2
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from fontbench.errors import UserError, get_first_line
from fontbench.files import write_bytes

# What zipfile and its decompressors raise for damaged data. bz2 raises OSError.
ARCHIVE_ERRORS = (BadZipFile, zlib.error, EOFError, KeyError, OSError, NotImplementedError, RuntimeError)


def get_compressed_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.bz2")


def has_result_file(path: Path) -> bool:
    """A submission has every file: `find_submissions` skips one that does not."""
    return path.is_file() or path.parent.is_file() or get_compressed_path(path).is_file()


@contextmanager
def open_result_file(path: Path) -> Iterator[IO[bytes]]:
    if path.is_file() or not has_result_file(path):
        with path.open("rb") as file:
            yield file
        return
    try:
        if path.parent.is_file():
            with ZipFile(path.parent) as archive, archive.open(path.name) as file:
                yield file
        else:
            with bz2.open(get_compressed_path(path)) as file:
                yield file
    except ARCHIVE_ERRORS as error:
        raise UserError(f"{path} is damaged ({get_first_line(error)}); get a new copy") from None


def read_result_file(path: Path) -> bytes:
    with open_result_file(path) as file:
        return file.read()


def write_compressed_file(path: Path, data: bytes) -> None:
    """`open_result_file(path)` reads it back."""
    write_bytes(get_compressed_path(path), bz2.compress(data))
    path.unlink(missing_ok=True)
