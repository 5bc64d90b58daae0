"""Training state on disk. The two latest checkpoints are kept, in case one is damaged."""

import logging
import zlib
from io import BytesIO
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch

from fontbench.errors import UserError
from fontbench.files import check_format_version, write_bytes

log = logging.getLogger(__name__)
FORMAT = 1
# Plain data that `weights_only` refuses by default. Methods leave it in optimiser and module state.
NUMPY_GLOBALS: list[Any] = [
    np.ndarray,
    np.dtype,
    np.float64(0).__reduce__()[0],
    np.empty(0).__reduce__()[0],
    *{type(np.dtype(code)) for code in np.typecodes["AllFloat"] + np.typecodes["AllInteger"] + "?"},
]


def _list_checkpoints(directory: Path) -> list[Path]:
    return sorted(directory.glob("step-*.pt"))


def save_checkpoint(directory: Path, step: int, state: dict[str, Any], keep_count: int = 2) -> None:
    # Through memory, because torch.save turns a full disk into an error that names no cause.
    torch.save({"format": FORMAT, **state}, buffer := BytesIO())
    write_bytes(directory / f"step-{step:09d}.pt", buffer.getvalue())
    for path in _list_checkpoints(directory)[:-keep_count]:
        path.unlink()


def _has_valid_checksums(data: bytes) -> bool:
    try:
        with ZipFile(BytesIO(data)) as archive:
            return archive.testzip() is None
    except BadZipFile, EOFError, NotImplementedError, RuntimeError, ValueError, OverflowError, zlib.error:
        return False  # zipfile raises each of these for some corrupt header


def load_latest_checkpoint(directory: Path) -> dict[str, Any] | None:
    """Only a checkpoint that fails its checksums is set aside. Any other failure leaves it in place."""
    for path in reversed(_list_checkpoints(directory)):
        data = path.read_bytes()
        if not _has_valid_checksums(data):
            log.warning("%s is damaged; resuming from what was saved before it", path)
            path.replace(path.with_suffix(".damaged"))
            continue
        try:
            with torch.serialization.safe_globals(NUMPY_GLOBALS):
                state: dict[str, Any] = torch.load(BytesIO(data), map_location="cpu", weights_only=True)
        except UnpicklingError:
            raise UserError(
                f"{path} holds objects other than tensors and plain data, which are never loaded; "
                "delete it, and keep the method's state in parameters and buffers"
            ) from None
        check_format_version(path, state.get("format", FORMAT), FORMAT)
        return state
    return None
