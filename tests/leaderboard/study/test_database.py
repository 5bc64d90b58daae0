"""Only a damaged database may be reported as damaged, and a failed write loses no vote."""

import errno
import os
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from fontbench.errors import FontbenchError, NewerFormatError
from fontbench_leaderboard.study import database
from fontbench_leaderboard.study.store import StudyStore, Vote
from support.synthetic_results import build_synthetic_design


@pytest.fixture
def study_store():
    return StudyStore(Path())


@pytest.fixture
def study(study_store):
    study = study_store.add_study(build_synthetic_design(), [b"png"])
    study_store.add_vote(study, Vote(0, 0, [0, 1, 2, 3], [2], 900))
    return study


def execute_statement(path, statement):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute(statement)


@contextmanager
def patch_connect(connect):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect)
        yield


def fill_disk(path):
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA max_page_count = 1")  # SQLite clamps this to the current size
    return patch_connect(lambda *_, **__: connection)


def make_read_only(path):
    connection = sqlite3.connect(f"file:{path}?mode=ro", uri=True)
    return patch_connect(lambda *_, **__: connection)


@contextmanager
def hold_lock(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def block_journal(path):
    Path(f"{path}-journal").symlink_to("missing/journal")
    yield
    Path(f"{path}-journal").unlink(missing_ok=True)


def inject_error(code):
    def raise_error(*_, **__):
        error = sqlite3.OperationalError("injected")
        error.sqlite_errorcode = code
        raise error

    return lambda _: patch_connect(raise_error)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (fill_disk, "free some disk space"),
        (make_read_only, "make it and its directory writable"),
        (hold_lock, "close the other program"),
        (block_journal, "its directory are writable"),
        (inject_error(sqlite3.SQLITE_READONLY_DIRECTORY), "make it and its directory writable"),
        (inject_error(sqlite3.SQLITE_PERM), "make it and its directory writable"),
        (inject_error(sqlite3.SQLITE_IOERR_WRITE), "check the disk"),
        (inject_error(sqlite3.SQLITE_NOLFS), r"\(injected\)$"),
    ],
)
def test_an_environment_fault_is_not_reported_as_damage(study_store, study, monkeypatch, fault, expected):
    monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 0)
    other_design = build_synthetic_design(style_count=2)
    with fault(study_store.path), pytest.raises(FontbenchError, match=expected) as error:
        study_store.add_study(other_design, [bytes(100_000)])
    assert not any(word in str(error.value) for word in ("damaged", "move", "restore"))
    assert study_store.list_studies() == [study]
    assert study_store.count_votes(study) == 1
    assert study_store.add_study(other_design, [bytes(100_000)]).id == 2


def test_an_inaccessible_database_is_not_reported_as_absent(study_store, study):
    def deny_access(path, **_):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "stat", deny_access)
        with pytest.raises(FontbenchError, match=r"study\.sqlite: Permission denied"):
            study_store.list_studies()


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda path: path.write_bytes(b"no database" * 100),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: execute_statement(path, "UPDATE studies SET design = CAST('{' AS BLOB)"),
        lambda path: execute_statement(path, "UPDATE votes SET picked = '['"),
        lambda path: execute_statement(path, "DELETE FROM images"),
    ],
    ids=["header", "truncated", "design", "vote", "image"],
)
def test_a_damaged_database_is_reported_and_not_modified(study_store, study, corrupt):
    corrupt(study_store.path)
    expected_bytes = study_store.path.read_bytes()
    with pytest.raises(FontbenchError, match=r"study\.sqlite .* damaged: restore it"):
        study_store.list_studies()
        study_store.list_votes(study)
        study_store.read_images(study, [0])
    assert study_store.path.read_bytes() == expected_bytes


def test_a_newer_format_is_rejected(study_store, study):
    execute_statement(study_store.path, f"PRAGMA user_version = {database.FORMAT_VERSION + 1}")
    with pytest.raises(NewerFormatError):
        study_store.list_studies()
