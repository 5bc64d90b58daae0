"""Atomic writes, versioned records, locks and the cache directory."""

import _thread
import errno
import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import msgspec
from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout
from platformdirs import user_cache_path

from fontbench.errors import NewerFormatError, UserError

log = logging.getLogger(__name__)
CACHE_VARIABLE = "FONTBENCH_CACHE"
FLOCK_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
LEASE_SECONDS = 60.0  # all processes that share a directory must agree on it


class Record(msgspec.Struct, kw_only=True, frozen=True):
    """A stored JSON file. A subclass raises the default of `format` when its fields change meaning."""

    format: int = 1


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("fontbench")).expanduser().absolute()


@contextmanager
def attach_filename_to_errors(path: Path) -> Iterator[None]:
    """Sets `filename` on an OSError that lacks one, such as that of a write to a full disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Yields a temporary file, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial_path.unlink(missing_ok=True)
        with attach_filename_to_errors(path), partial_path.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial_path.replace(path)
    finally:
        partial_path.unlink(missing_ok=True)


@contextmanager
def stage_directory(path: Path) -> Iterator[Path]:
    """Yields a path at which to create a directory, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        attach_filename_to_errors(path),
        TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as root,
    ):
        staged = Path(root, f"new{path.suffix}")
        yield staged
        if path.exists():
            path.rename(Path(root, "old"))
        staged.rename(path)


def write_bytes(path: Path, data: bytes) -> None:
    with open_atomic(path) as file:
        file.write(data)


def write_record(path: Path, record: Record) -> None:
    write_bytes(path, msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n")


def check_format_version(path: Path, version: int, supported_version: int) -> None:
    """The version check of every stored format."""
    if version > supported_version:
        raise NewerFormatError(path)


@cache  # msgspec evaluates the annotations on every call
def _get_format_version(cls: type[Record]) -> int:
    return next(int(field.default) for field in msgspec.structs.fields(cls) if field.name == "format")


def decode_record[R: Record](data: bytes | str, cls: type[R], path: Path) -> R:
    """`path` is the file that holds `data`, for error messages."""
    supported_version = _get_format_version(cls)
    try:
        check_format_version(path, msgspec.json.decode(data, type=Record).format, supported_version)
        return msgspec.json.decode(data, type=cls)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UserError(f"{path} is damaged ({error}); restore it, or delete it and run again") from None


def read_record[R: Record](path: Path, cls: type[R]) -> R:
    return decode_record(path.read_bytes(), cls, path)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 text; save it again as UTF-8") from None


def compute_digest(*values: object) -> str:
    """A stable hash of anything that JSON can hold."""
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()


def compute_file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def lock_directory(directory: Path, *, wait: bool) -> Iterator[None]:
    """Excludes other processes from `directory`. The lock of a process that died does not block."""
    directory.mkdir(parents=True, exist_ok=True)
    lock: BaseFileLock = FileLock(directory / ".lock", fallback_to_soft=False)
    try:
        try:
            lock.acquire(blocking=False)
        except OSError as error:
            if error.errno not in FLOCK_UNSUPPORTED:
                raise
            lock = _make_lease(directory)
            _acquire_lease(lock, directory)
    except Timeout:
        if not wait:
            raise UserError(f"{directory} is in use by another fontbench; wait for it or stop it") from None
        log.info("Waiting for another fontbench to finish with %s", directory)
        lock.acquire()
    try:
        for partial_path in directory.rglob(".*.partial"):  # left by a process that was killed mid-write
            partial_path.unlink()
        yield
    finally:
        lock.release()


def _make_lease(directory: Path) -> BaseFileLock:
    """The lock for file systems without `flock`, such as some Lustre and NFS mounts.

    filelock's own fallback never expires if its holder dies on another host. A lease does.
    """

    def stop_process(_: object) -> None:
        log.warning("the lease on %s has expired, so another fontbench may be using it", directory)
        _thread.interrupt_main()

    return SoftFileLease(directory / ".lease", lease_duration=LEASE_SECONDS, on_compromise=stop_process)


def _acquire_lease(lease: BaseFileLock, directory: Path) -> None:
    """Raises Timeout if the holder is alive, which only a renewal within the lease's duration shows."""
    try:
        lease.acquire(blocking=False)
    except Timeout:
        log.info("Waiting up to %.0f s for the lease on %s to expire", 1.5 * LEASE_SECONDS, directory)
        lease.acquire(timeout=1.5 * LEASE_SECONDS)
