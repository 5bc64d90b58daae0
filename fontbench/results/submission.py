"""A submission: one uncompressed ZIP file with a result's record, per-glyph scores and generated glyphs."""

import shutil
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import msgspec

from fontbench.errors import UserError, describe_error
from fontbench.files import open_atomic
from fontbench.results.glyph_archive import GLYPHS, check_glyphs
from fontbench.results.result import GLYPH_SCORES, RESULT, Result
from fontbench.results.result_files import open_result_file
from fontbench.results.score_matrices import add_statistics
from fontbench.results.submission_checks import MANIFEST, SUBMITTED_LABEL, Manifest, check_submission

SUFFIX = ".fontbench"
_FIRST_NAME_OFFSET = 30  # the length of a ZIP member's header


def write_submission(path: Path, directory: Path, result: Result) -> None:
    """Replaces `path` only with a file that `read_submission` accepts. Equal results make equal files."""
    check_glyphs(directory, result)
    with open_atomic(path) as file:
        with ZipFile(file, "w") as archive:
            for name, record in ((MANIFEST, Manifest()), (RESULT, result)):
                archive.writestr(ZipInfo(name), msgspec.json.format(msgspec.json.encode(record), indent=1))
            for name in (GLYPH_SCORES, GLYPHS):
                with open_result_file(directory / name) as source, archive.open(ZipInfo(name), "w") as member:
                    shutil.copyfileobj(source, member)
        file.flush()
        try:
            check_submission(Path(file.name))
        except UserError as error:
            raise UserError(str(error).replace(file.name, str(directory))) from None


def read_submission(path: Path) -> Result:
    """The result, labelled so that it never merges with the user's rows or the shipped ones."""
    status = path.stat()
    return _read_submission(path.absolute(), status.st_mtime_ns, status.st_ctime_ns, status.st_size)


@lru_cache(1024)
def _read_submission(path: Path, *_file_status: int) -> Result:
    """`_file_status` invalidates the cache when the file changes."""
    result = add_statistics(path, check_submission(path))  # the stated intervals are never used
    changes = (*result.method_info.changes, SUBMITTED_LABEL)
    method_info = msgspec.structs.replace(result.method_info, changes=changes)
    return msgspec.structs.replace(result, method_info=method_info)


def find_submissions(
    root: Path, trusted_results: Iterable[Result], on_skipped: Callable[[str], None]
) -> dict[Path, Result]:
    """Every submission at or below `root`, unless it contradicts the protocol of one of `trusted_results`."""

    def get_dimensions(result: Result) -> tuple[object, ...]:
        return result.protocol.size, result.protocol.references, result.protocol.pairs

    dimensions = {(r.protocol.id, r.protocol.faces): get_dimensions(r) for r in trusted_results}
    results = {}
    for path in sorted({root, *root.glob("*"), *root.rglob(f"*{SUFFIX}"), *root.rglob("*.zip")}):
        try:
            if not _is_submission(path):
                continue
            result = read_submission(path)
            key, actual = (result.protocol.id, result.protocol.faces), get_dimensions(result)
            if dimensions.setdefault(key, actual) != actual:
                raise UserError(
                    f"{path} contradicts another result on the size or counts of protocol {key[0]}"
                )
            results[path] = result
        except (UserError, OSError) as error:
            on_skipped(describe_error(error))
    return results


def _is_submission(path: Path) -> bool:
    """Under any other suffix, a submission is recognised by the name of its first member."""
    if path.name.startswith(".") or not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(_FIRST_NAME_OFFSET)
        return path.suffix == SUFFIX or file.read(len(MANIFEST)) == MANIFEST.encode()
