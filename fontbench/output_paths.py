"""Checks of a command's `out=` option. An existing file is overwritten only with `replace=true`."""

from collections.abc import Sequence
from pathlib import Path

from fontbench.errors import UserError


def require_output_path(path: Path | None, suffixes: Sequence[str]) -> Path:
    if path is None or path.suffix.lower() not in suffixes:
        raise UserError(f"out= must name the output file, ending in {' or '.join(suffixes)}")
    return path


def check_overwrite(path: Path, replace: bool, *, directory_marker: str | None = None) -> None:
    """A directory may be replaced only if it contains the file `directory_marker`."""
    if path.is_dir() and not (directory_marker and (path / directory_marker).is_file()):
        raise UserError(f"{path} is a directory that this command did not write; change out=")
    if path.exists() and not replace:
        raise UserError(f"{path} exists; add replace=true to replace it, or change out=")


def require_empty_directory(path: Path | None) -> Path:
    """The directory need not exist."""
    if path is None:
        raise UserError("name the output directory with out=DIR")
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} is not an empty directory; name a new one with out=")
    return path
