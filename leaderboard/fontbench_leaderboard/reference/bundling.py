"""Exports the shipped form of a result: its scores, its glyphs in compact form, and the validation curves."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec

from fontbench.errors import UserError
from fontbench.files import compute_file_digest, write_bytes, write_record
from fontbench.results.glyph_archive import COMPACT_GREY_LEVELS, EXCERPT, GLYPHS, write_compact_glyphs
from fontbench.results.local_data import PACKAGED_DATA
from fontbench.results.result import GLYPH_SCORES, RESULT, Result, find_results, read_result
from fontbench.results.result_files import get_compressed_path, read_result_file, write_compressed_file
from fontbench.results.score_matrices import add_statistics
from fontbench.results.shipped import is_newer_revision
from fontbench_leaderboard.board.curves import CURVE_FILE, is_validation_curve, read_run_curves

_BUNDLED_FILES = {
    RESULT,
    GLYPH_SCORES,
    get_compressed_path(Path(GLYPH_SCORES)).name,
    GLYPHS,
    EXCERPT,
    CURVE_FILE,
}


def export_bundled_results(
    results: Mapping[Path, Result], results_directory: Path, output_directory: Path
) -> None:
    """All `results` must be below `results_directory`. No real glyph outside the package is written."""
    for source, result in results.items():
        destination = output_directory / source.relative_to(results_directory)
        if destination.is_dir() and not _is_bundled(destination):
            raise UserError(f"{destination} holds a full result, which ship= would overwrite; change ship=")
        if (existing := read_result(destination)) and existing.metrics.keys() > result.metrics.keys():
            continue  # every job returns the controls, including a job with fewer metrics
        (destination / RESULT).unlink(missing_ok=True)
        (destination / EXCERPT).unlink(missing_ok=True)
        # A control copies the data set's glyphs.
        if result.method_info.kind != "control" or result.protocol.data in PACKAGED_DATA:
            result = _export_glyphs(source, result, destination)
        write_compressed_file(destination / GLYPH_SCORES, read_result_file(source / GLYPH_SCORES))
        points = read_run_curves(source)
        if len(curves := points.loc[[is_validation_curve(name) for name in points["curve"]]]):
            write_bytes(destination / CURVE_FILE, curves.to_csv(index=False, float_format="%.4f").encode())
        write_record(destination / RESULT, add_statistics(source, result))  # an older run has no residuals


def _export_glyphs(source: Path, result: Result, destination: Path) -> Result:
    """The scores stay those of the 8-bit glyphs, so that they are comparable with those of a user's run."""
    write_compact_glyphs(destination / GLYPHS, source / GLYPHS)
    return msgspec.structs.replace(
        result,
        method_info=msgspec.structs.replace(result.method_info, grey_levels=COMPACT_GREY_LEVELS),
        glyphs_sha256=compute_file_digest(destination / GLYPHS),
    )


def _is_bundled(directory: Path) -> bool:
    """Any other file makes it a full result, as when `ship=` is also a results directory."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return all(path.name in _BUNDLED_FILES or path.suffix == ".partial" for path in files)


def is_complete(bundled_directory: Path) -> bool:
    has_files = all((bundled_directory / name).is_file() for name in (GLYPHS, CURVE_FILE))
    return has_files and read_result(bundled_directory) is not None


def remove_older_revisions(bundled_directory: Path, root: Path) -> None:
    """Deletes the results below `root` that the same job produced at an older model or recipe revision."""
    results = find_results(root)
    new = results[bundled_directory]
    for directory, old in results.items():
        is_replaced = is_newer_revision(new, old) and new.method_info.seed == old.method_info.seed
        if is_replaced and directory.exists() and _is_bundled(directory):
            shutil.rmtree(directory)
