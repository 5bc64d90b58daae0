"""Transactions on the study database, and a one-line message for each class of SQLite error."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from fontbench.errors import FontbenchError
from fontbench.files import check_format_version

FORMAT_VERSION = 2
LOCK_TIMEOUT_SECONDS = 60.0
# Each format version adds tables, and changes none.
_TABLES = {
    1: (
        "studies (number INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, design BLOB NOT NULL)",
        "images (study INTEGER, number INTEGER, png BLOB NOT NULL, PRIMARY KEY (study, number))",
        """raters (study INTEGER, number INTEGER, token TEXT,
           PRIMARY KEY (study, number), UNIQUE (study, token))""",
        """votes (study INTEGER, rater INTEGER, trial INTEGER, shown TEXT NOT NULL, picked TEXT NOT NULL,
           milliseconds INTEGER NOT NULL, time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
           PRIMARY KEY (study, rater, trial)) WITHOUT ROWID""",
    ),
    # A deleted study keeps its row, so that its number is never used again.
    2: (
        """settings (study INTEGER PRIMARY KEY, name TEXT NOT NULL DEFAULT '',
           completion_code TEXT NOT NULL DEFAULT '', is_closed INTEGER NOT NULL DEFAULT 0,
           is_featured INTEGER NOT NULL DEFAULT 0, undo_count INTEGER NOT NULL DEFAULT 0)""",
    ),
}
# Under format 1, the newest study with votes supplied a table's columns.
_INSERT_SETTINGS = """
    INSERT INTO settings (study, is_featured)
    SELECT number, 1 = row_number() OVER (
        PARTITION BY json_extract(CAST(design AS TEXT), '$.protocol', '$.faces', '$.split')
        ORDER BY EXISTS (SELECT 1 FROM votes WHERE study = number) DESC, number DESC
    ) FROM studies"""
_CORRUPTION_ADVICE = "it is damaged: restore it from a backup, or move it away to start without its studies"
_PERMISSION_ADVICE = "make it and its directory writable, or copy the results to a writable disk"
# Keyed by primary result code. A code that is not listed gets no advice.
_ADVICE = {
    sqlite3.SQLITE_CORRUPT: _CORRUPTION_ADVICE,
    sqlite3.SQLITE_NOTADB: _CORRUPTION_ADVICE,
    sqlite3.SQLITE_BUSY: "close the other program that has locked it, and try again",
    sqlite3.SQLITE_FULL: "free some disk space and try again",
    sqlite3.SQLITE_READONLY: _PERMISSION_ADVICE,
    sqlite3.SQLITE_PERM: _PERMISSION_ADVICE,
    # SQLite also reports these two when the journal cannot be created, or a write exceeds a quota.
    sqlite3.SQLITE_CANTOPEN: "check that it and its directory are writable, and that the disk is not full",
    sqlite3.SQLITE_IOERR: "check the disk, its free space and your quota, and try again",
}


class CorruptRowError(Exception):
    """A row that the study needs is missing from a database that SQLite can read."""


def _get_advice(error: Exception) -> str | None:
    if isinstance(error, msgspec.DecodeError | CorruptRowError):
        return _CORRUPTION_ADVICE
    # The low byte of an extended code is the primary code. Errors of the Python wrapper have no code.
    return _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)


def _upgrade_schema(connection: sqlite3.Connection, version: int, *, is_temporary: bool) -> None:
    """With `is_temporary` the file is not modified, so that an older format opens on a read-only disk."""
    for new_version in range(version + 1, FORMAT_VERSION + 1):
        for table in _TABLES[new_version]:
            connection.execute(f"CREATE {'TEMP' if is_temporary else ''} TABLE {table}")
    connection.execute(_INSERT_SETTINGS)
    if not is_temporary:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


@contextmanager
def open_transaction(path: Path, *, write: bool) -> Iterator[sqlite3.Connection]:
    """Uses the default rollback journal: the database stays one file, and works on network file systems."""
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_SECONDS)) as connection, connection:
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            check_format_version(path, version, FORMAT_VERSION)
            if write:
                connection.execute("PRAGMA secure_delete = ON")  # deleted glyphs and ids leave the file
            if version < FORMAT_VERSION:
                _upgrade_schema(connection, version, is_temporary=not write)
            yield connection
    except (sqlite3.DatabaseError, msgspec.DecodeError, CorruptRowError) as error:
        advice = _get_advice(error)
        raise FontbenchError(f"cannot use {path} ({error})" + (f"; {advice}" if advice else "")) from None
