"""A method's glyphs for every task, in one `.npz` file with an array per `FACE/SPLIT`."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from fontbench.errors import UserError
from fontbench.files import open_atomic
from fontbench.glyphs.store import Pixels
from fontbench.protocol.benchmark import Task
from fontbench.results.result import Result
from fontbench.results.result_files import ARCHIVE_ERRORS, has_result_file, open_result_file

GLYPHS = "glyphs.npz"
EXCERPT, EXCERPT_LENGTH = "excerpt.npz", 8  # an older shipped result has only the first glyphs of each task
COMPACT_GREY_LEVELS = 16


def write_arrays(path: Path, arrays: Iterable[tuple[str, Pixels]], compression: int = ZIP_DEFLATED) -> None:
    """One array at a time, and without timestamps, so that equal glyphs make equal files."""
    with open_atomic(path) as file, ZipFile(file, "w") as archive:
        for name, pixels in arrays:
            entry = ZipInfo(f"{name}.npy")
            entry.compress_type = compression
            with archive.open(entry, "w", force_zip64=True) as member:
                np.save(member, pixels)


def read_array(path: Path, name: str, glyph_count: int, *, allow_longer: bool = False) -> Pixels:
    with open_result_file(path) as file:
        try:
            with np.load(file) as archive:
                pixels: Pixels = archive[name][:glyph_count] if allow_longer else archive[name]
            if pixels.dtype != np.uint8 or pixels.ndim != 3 or len(pixels) != glyph_count:
                raise ValueError
        except (*ARCHIVE_ERRORS, ValueError, TypeError, IndexError):
            raise UserError(f"{path} is damaged; delete it and run again") from None
    return pixels


def write_glyphs(path: Path, predictions: Iterable[tuple[Task, Pixels]]) -> None:
    write_arrays(path, ((f"{task.face}/{task.split}", pixels) for task, pixels in predictions))


def read_glyphs(path: Path, task: Task, *, allow_longer: bool = False) -> Pixels:
    """With `allow_longer`, the task may be a prefix of the one that was stored."""
    return read_array(path, f"{task.face}/{task.split}", len(task.characters), allow_longer=allow_longer)


def quantise_pixels(pixels: Pixels) -> Pixels:
    """Rounds to COMPACT_GREY_LEVELS evenly spaced values, which include black and white."""
    step = 255 // (COMPACT_GREY_LEVELS - 1)
    return (np.round(pixels / step) * step).astype(np.uint8)


def write_compact_glyphs(path: Path, source: Path) -> None:
    """A quantised copy of the archive `source`, a third of its size. `numpy.load` opens both."""

    def iterate_arrays() -> Iterator[tuple[str, Pixels]]:
        with open_result_file(source) as file, np.load(file) as archive:
            yield from ((name, quantise_pixels(archive[name])) for name in archive)

    write_arrays(path, iterate_arrays(), ZIP_BZIP2)


def is_excerpt(directory: Path) -> bool:
    return (directory / EXCERPT).is_file()


def has_glyphs(directory: Path) -> bool:
    return has_result_file(directory / GLYPHS) or is_excerpt(directory)


def read_result_glyphs(directory: Path, task: Task) -> Pixels:
    """The glyphs of an own, shipped or submitted result, for a task of `open_ground_truth`."""
    return read_glyphs(directory / (EXCERPT if is_excerpt(directory) else GLYPHS), task, allow_longer=True)


def check_glyphs(directory: Path, result: Result) -> None:
    """Refuses a result whose glyphs are missing, or are not those that it describes."""
    if is_excerpt(directory):
        return
    if has_result_file(path := directory / GLYPHS):
        with open_result_file(path) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == result.glyphs_sha256:  # type: ignore[call-overload]
                return
    raise UserError(f"{path} is missing or differs from the scored glyphs; score the run again")
