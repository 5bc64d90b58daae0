"""Validates a submission, which is untrusted: its structure, its limits, and that its members agree.

Sizes are checked before the data is read. Whether the scores are true is for `fontbench verify` to say.
"""

import re
from collections import Counter
from io import BufferedReader, FileIO
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import msgspec
import numpy as np

from fontbench.errors import NewerFormatError, UserError, describe_error, format_truncated_list
from fontbench.files import Record, decode_record
from fontbench.glyphs.store import SIZES
from fontbench.plugins.registry import get_registry
from fontbench.results.glyph_archive import GLYPHS, check_glyphs
from fontbench.results.result import GLYPH_SCORES, RESULT, Result
from fontbench.results.shipped import SHIPPED_LABEL

MANIFEST, SUBMITTED_LABEL = "submission.json", "submitted"
MEGABYTE = 10**6
MAX_FILE_BYTES = 1000 * MEGABYTE
MAX_MEMBER_BYTES = {
    MANIFEST: MEGABYTE,
    RESULT: 8 * MEGABYTE,
    GLYPH_SCORES: 64 * MEGABYTE,
    GLYPHS: MAX_FILE_BYTES,
}
MAX_ARRAY_BYTES, MAX_PIXEL_BYTES = 500 * MEGABYTE, 8000 * MEGABYTE  # decompressed: one array, and all
MAX_METRICS, MAX_TEXT_LENGTH, MAX_MAGNITUDE = 100, 1000, 1e15
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f]")


class Manifest(Record, kw_only=True, frozen=True):
    pass


class _InvalidError(Exception):
    pass


class _BoundedReader(BufferedReader):
    """zipfile reads and parses an archive's whole table of contents, however long it claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        _check_size("a table of contents", size or 0, MAX_MEMBER_BYTES[RESULT])
        return super().read(size)


def check_submission(path: Path) -> Result:
    """The submission's result, as it is stated. Any fault is a UserError."""
    try:
        _check_size("it", path.stat().st_size, MAX_FILE_BYTES)
        with _BoundedReader(FileIO(path)) as file, ZipFile(file) as archive:
            result = _read_result(path, archive)
            with archive.open(GLYPHS) as member:
                glyph_counts = _count_glyphs(member, result.protocol.size)
            with archive.open(GLYPH_SCORES) as member:
                _check_score_header(member, result)
        check_glyphs(path, result)
        _check_glyph_scores(path, result, glyph_counts)
    except NewerFormatError:
        raise
    except _InvalidError as error:
        raise UserError(f"{path} is refused: {error}") from None
    except Exception as error:  # the parsers' exceptions for malformed input are not a closed set
        cause = _CONTROL_CHARACTER.sub("?", describe_error(error).partition(";")[0])[:300]
        raise UserError(f"{path} is damaged, or is not a file of `fontbench submit` ({cause})") from None
    return result


def _check_size(name: str, byte_count: int, limit: int) -> None:
    if byte_count > limit:
        raise _InvalidError(f"{name} has {byte_count:,} bytes, and the limit is {limit // MEGABYTE:,} MB")


def _read_result(path: Path, archive: ZipFile) -> Result:
    for entry in archive.infolist():
        if entry.compress_type != ZIP_STORED or entry.compress_size != entry.file_size:
            raise _InvalidError("it has a compressed member, which `fontbench submit` never writes")
        limit = MAX_MEMBER_BYTES.get(entry.filename, MAX_FILE_BYTES)
        _check_size(ascii(entry.filename[:80]), entry.file_size, limit)
    decode_record(
        archive.read(MANIFEST), Manifest, path
    )  # first, since a newer format may have other members
    if sorted(archive.namelist()) != sorted(MAX_MEMBER_BYTES):
        raise _InvalidError(f"its members must be exactly {', '.join(MAX_MEMBER_BYTES)}")
    result = decode_record(archive.read(RESULT), Result, path)
    _check_values(msgspec.to_builtins(result, builtin_types=(bytes,)))
    _check_claims(result)
    return result


def _check_values(value: object) -> None:
    """Every text reaches terminals and pages, and every number reaches the statistics."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for item in value:
            _check_values(item)
    elif isinstance(value, str) and (len(value) > MAX_TEXT_LENGTH or _CONTROL_CHARACTER.search(value)):
        raise _InvalidError(f"{value[:40]!a} has a control character, or over {MAX_TEXT_LENGTH:,} characters")
    elif isinstance(value, int | float) and abs(value) > MAX_MAGNITUDE:
        raise _InvalidError(f"a number in {RESULT} exceeds {MAX_MAGNITUDE:g}")


def _check_claims(result: Result) -> None:
    """A submission adds a row. It must not replace another, or redefine a column."""
    method_info = result.method_info
    if method_info.kind == "control":
        raise _InvalidError("it is a control, which copies real glyphs and is computed locally")
    if {SHIPPED_LABEL, SUBMITTED_LABEL} & set(method_info.changes) or method_info.grey_levels != 256:
        raise _InvalidError("it is a copy of a shipped or submitted result")
    if not 1 <= len(result.metrics) <= MAX_METRICS or result.protocol.size not in SIZES:
        raise _InvalidError(f"it must have 1 to {MAX_METRICS} metrics, and {SIZES[0]} to {SIZES[-1]} px")
    for name, measurement in result.metrics.items():
        entry = get_registry().metrics.get(name)
        if entry and (measurement.label, measurement.higher_is_better) != (
            entry.label,
            entry.higher_is_better,
        ):
            raise _InvalidError(f"its metric {name} has another label or direction than the installed one")


def _count_glyphs(file: IO[bytes], size: int) -> dict[tuple[str, str], int]:
    """(face, split) -> glyph count, from the arrays' headers alone."""
    counts = {}
    with ZipFile(file) as archive:
        _check_size(GLYPHS, sum(entry.file_size for entry in archive.infolist()), MAX_PIXEL_BYTES)
        for entry in archive.infolist():
            name = f"the array {entry.filename[:80]!a}"
            _check_size(name, entry.file_size, MAX_ARRAY_BYTES)
            match = re.fullmatch(r"([^/]+)/(UFSC|UFUC)\.npy", entry.filename)
            # zipfile bounds the output of no decompressor but deflate's.
            if not match or entry.compress_type != ZIP_DEFLATED or match.groups() in counts:
                raise _InvalidError(f"{name} is not a unique, deflated FACE/SPLIT.npy")
            with archive.open(entry) as member:
                if np.lib.format.read_magic(member) != (1, 0):
                    raise _InvalidError(f"{name} is not in version 1 of NumPy's format")
                shape, _, dtype = np.lib.format.read_array_header_1_0(member)
                pixel_count = entry.file_size - member.tell()
            if dtype != np.uint8 or not pixel_count or shape != (pixel_count / size**2, size, size):
                raise _InvalidError(f"{name} does not hold 8-bit glyphs of {size} px")
            counts[match[1], match[2]] = shape[0]
    return counts


def _check_score_header(file: IO[bytes], result: Result) -> None:
    """Bounds the number of columns before pandas parses them."""
    columns = file.readline(MAX_METRICS * MAX_TEXT_LENGTH).decode("utf-8-sig").rstrip().split(",")[4:]
    if len(set(columns) & result.metrics.keys()) != len(columns):
        raise _InvalidError(f"the columns of {GLYPH_SCORES} are not the metrics of {RESULT}")


def _check_glyph_scores(path: Path, result: Result, glyph_counts: dict[tuple[str, str], int]) -> None:
    # Imported here because pandas is slow to import, and most directories hold no submission.
    from fontbench.results.glyph_scores import read_verified_glyph_scores

    table = read_verified_glyph_scores(path, result, result.metrics)
    fonts = table["font"].str.lstrip("'")  # the prefix that escapes a name for spreadsheets
    row_counts = Counter(zip(fonts, table["split"], strict=True))
    if row_counts != {(face.lstrip("'"), split): count for (face, split), count in glyph_counts.items()}:
        raise _InvalidError(f"{GLYPH_SCORES} and {GLYPHS} are of different glyphs")
    if table["split"].value_counts().to_dict() != {k: n for k, n in result.protocol.pairs.items() if n}:
        raise _InvalidError(f"{GLYPH_SCORES} and {RESULT} differ in the number of glyphs of a split")
    scores = table.select_dtypes("number").to_numpy()
    if (np.abs(scores[np.isfinite(scores)]) > MAX_MAGNITUDE).any():
        raise _InvalidError(f"a number in {GLYPH_SCORES} exceeds {MAX_MAGNITUDE:g}")
    scored = {
        (face, split)
        for measurement in result.metrics.values()
        for split, split_scores in measurement.splits.items()
        for face in split_scores.faces | split_scores.real
    }
    if unknown := sorted({face for face, _ in scored - glyph_counts.keys()}):
        raise _InvalidError(f"it has scores but no glyphs for {format_truncated_list(unknown)}")
