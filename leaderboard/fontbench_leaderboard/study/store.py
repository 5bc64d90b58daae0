"""Studies and votes, in one SQLite file. A vote is synced to disk before it is acknowledged."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from fontbench.errors import FontbenchError, UserError, describe_error
from fontbench.files import compute_digest
from fontbench_leaderboard.study.database import CorruptRowError, open_transaction
from fontbench_leaderboard.study.design import StudyDesign

DATABASE_FILE = "study.sqlite"
MAX_RATERS = 10_000
MAX_TEXT_LENGTH = 100  # of a name or a completion code
PARTICIPANT_PREFIX = "participant:"  # of the token of a rater whose link has a participant id
_IS_OPEN = "EXISTS (SELECT 1 FROM settings WHERE study = :study AND NOT is_closed)"
_RATER_COUNT = "(SELECT count(*) FROM raters WHERE study = :study)"


@dataclass(frozen=True)
class Study:
    id: int
    key: str  # the secret part of the raters' link
    design: StudyDesign
    name: str = ""
    custom_code: str = ""
    is_closed: bool = False
    is_featured: bool = False  # it supplies the leaderboard's columns for its protocol, faces and split

    @property
    def title(self) -> str:
        return f"Study {self.id}" + (f": {self.name}" if self.name else "")

    @property
    def completion_code(self) -> str:
        """The default depends on the glyphs' hashes, so a rater cannot derive it from the link."""
        hashes = [method.glyphs_sha256 for method in self.design.methods]
        return self.custom_code or compute_digest(self.key, hashes)[:8].upper()


class Vote(NamedTuple):
    rater_id: int
    trial_index: int
    option_order: list[int]  # the option at each position
    selected_options: list[int]
    milliseconds: int
    timestamp: str = ""


@lru_cache(16)
def _decode_design(encoded_design: bytes) -> StudyDesign:
    return msgspec.json.decode(encoded_design, type=StudyDesign)


def _select_studies(connection: sqlite3.Connection, key: str | None = None) -> list[Study]:
    query = """SELECT number, key, design, name, completion_code, is_closed, is_featured
               FROM studies JOIN settings ON study = number WHERE key = coalesce(?, key) ORDER BY number"""
    return [
        Study(study_id, study_key, _decode_design(encoded_design), name, code, *map(bool, flags))
        for study_id, study_key, encoded_design, name, code, *flags in connection.execute(query, [key])
    ]


def _select_competing_studies(connection: sqlite3.Connection, design: StudyDesign) -> list[Study]:
    """The featured studies whose columns would be in the same table as those of `design`."""
    get_table_key = attrgetter("protocol", "faces", "split")
    return [
        study
        for study in _select_studies(connection)
        if study.is_featured and get_table_key(study.design) == get_table_key(design)
    ]


def _set_featured(connection: sqlite3.Connection, study: Study, is_featured: bool) -> None:
    competitors = _select_competing_studies(connection, study.design) if is_featured else []
    connection.executemany(
        "UPDATE settings SET is_featured = ? WHERE study = ?",
        [*((False, competitor.id) for competitor in competitors), (is_featured, study.id)],
    )


def _count_votes(connection: sqlite3.Connection, study: Study, rater_id: int | None = None) -> int:
    min_id, max_id = (0, MAX_RATERS) if rater_id is None else (rater_id, rater_id)
    query = "SELECT count(*) FROM votes WHERE study = ? AND rater BETWEEN ? AND ?"
    return int(connection.execute(query, [study.id, min_id, max_id]).fetchone()[0])


def _clean_text(description: str, text: str) -> str:
    if len(text := " ".join(text.split())) > MAX_TEXT_LENGTH:
        raise UserError(f"the {description} has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH}")
    return text


class StudyStore:
    def __init__(self, results_directory: Path) -> None:
        self.path = results_directory / DATABASE_FILE
        self._write_lock = threading.Lock()  # faster than SQLite's busy handler, which polls with backoff

    @contextmanager
    def _open_transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with (
            self._write_lock if write else nullcontext(),
            open_transaction(self.path, write=write) as connection,
        ):
            yield connection

    def add_study(
        self, design: StudyDesign, images: Sequence[bytes], *, name: str = "", completion_code: str = ""
    ) -> Study:
        """Returns the stored study with this `design`, if there is one and `name` is its name or empty.

        A new study is featured, unless that would replace a study that has votes.
        """
        name, completion_code = _clean_text("name", name), _clean_text("completion code", completion_code)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._open_transaction(write=True) as connection:
            for study in _select_studies(connection):
                if name in ("", study.name) and study.design.strip_labels() == design.strip_labels():
                    if completion_code not in ("", study.completion_code):
                        raise UserError(f"study {study.id} has these trials; give the new one another name")
                    return study
            query = "INSERT INTO settings (name, completion_code) VALUES (?, ?)"
            study_id, key = connection.execute(query, [name, completion_code]).lastrowid, secrets.token_hex(8)
            connection.execute(
                "INSERT INTO studies VALUES (?, ?, ?)", [study_id, key, msgspec.json.encode(design)]
            )
            connection.executemany(
                "INSERT INTO images VALUES (?, ?, ?)",
                ((study_id, index, png) for index, png in enumerate(images)),
            )
            (study,) = _select_studies(connection, key)
            if any(
                _count_votes(connection, other) for other in _select_competing_studies(connection, design)
            ):
                return study
            _set_featured(connection, study, True)
        return replace(study, is_featured=True)

    def edit_study(self, study: Study, *, name: str, completion_code: str) -> None:
        """An empty `completion_code` restores the default one."""
        values = [_clean_text("name", name), _clean_text("completion code", completion_code), study.id]
        with self._open_transaction(write=True) as connection:
            connection.execute("UPDATE settings SET name = ?, completion_code = ? WHERE study = ?", values)

    def set_closed(self, study: Study, is_closed: bool) -> None:
        with self._open_transaction(write=True) as connection:
            connection.execute("UPDATE settings SET is_closed = ? WHERE study = ?", [is_closed, study.id])

    def set_featured(self, study: Study, is_featured: bool) -> None:
        with self._open_transaction(write=True) as connection:
            _set_featured(connection, study, is_featured)

    def delete_study(self, study: Study) -> None:
        with self._open_transaction(write=True) as connection:
            connection.execute("DELETE FROM studies WHERE number = ?", [study.id])
            for table in ("images", "raters", "votes"):
                connection.execute(f"DELETE FROM {table} WHERE study = ?", [study.id])
            connection.execute("REPLACE INTO settings (study, is_closed) VALUES (?, 1)", [study.id])

    def list_studies(self, key: str | None = None) -> list[Study]:
        """All studies, oldest first, or only the one with `key`."""
        try:
            self.path.stat()  # `is_file` would report an inaccessible database as absent
        except FileNotFoundError, NotADirectoryError:
            return []
        except OSError as error:
            raise FontbenchError(describe_error(error)) from None
        with self._open_transaction() as connection:
            return _select_studies(connection, key)

    def read_images(self, study: Study, indices: Sequence[int]) -> list[bytes]:
        query = "SELECT png FROM images WHERE study = ? AND number = ?"
        with self._open_transaction() as connection:
            rows = [connection.execute(query, [study.id, index]).fetchone() for index in indices]
            if None in rows:
                raise CorruptRowError(f"image {indices[rows.index(None)]} of study {study.id} is missing")
        return [png for (png,) in rows]

    def count_raters(self, study: Study) -> int:
        with self._open_transaction() as connection:
            return int(connection.execute(f"SELECT {_RATER_COUNT}", {"study": study.id}).fetchone()[0])

    def get_rater_id(self, study: Study, token: str, *, register: bool = False) -> int | None:
        """With `register`, an unknown `token` gets the next id, counting from 0, up to `MAX_RATERS`."""
        values = {"study": study.id, "token": token, "limit": MAX_RATERS}
        with self._open_transaction(write=register) as connection:
            if register:
                connection.execute(
                    f"INSERT OR IGNORE INTO raters SELECT :study, {_RATER_COUNT}, :token "
                    f"WHERE {_RATER_COUNT} < :limit AND {_IS_OPEN}",
                    values,
                )
            query = "SELECT number FROM raters WHERE study = :study AND token = :token"
            row = connection.execute(query, values).fetchone()
        return row[0] if row else None

    def list_participants(self, study: Study) -> dict[int, str]:
        """Rater id -> participant id, for the raters who have one."""
        query = "SELECT number, token FROM raters WHERE study = ? AND token LIKE ?"
        with self._open_transaction() as connection:
            rows = connection.execute(query, [study.id, f"{PARTICIPANT_PREFIX}%"])
            return {rater_id: token.removeprefix(PARTICIPANT_PREFIX) for rater_id, token in rows}

    def count_votes(self, study: Study, rater_id: int | None = None) -> int:
        """The votes of `rater_id`, or of all raters."""
        with self._open_transaction() as connection:
            return _count_votes(connection, study, rater_id)

    def get_vote_revision(self, study: Study) -> tuple[int, int]:
        """A cache key, which differs after any vote is added or undone."""
        query = "SELECT total(undo_count) FROM settings WHERE study = ?"
        with self._open_transaction() as connection:
            return _count_votes(connection, study), int(connection.execute(query, [study.id]).fetchone()[0])

    def add_vote(self, study: Study, vote: Vote, step: int | None = None) -> None:
        """Ignores a repeated vote, one in a closed study, and one whose rater has not `step` other votes."""
        with self._open_transaction(write=True) as connection:
            if step is not None and step != _count_votes(connection, study, vote.rater_id):
                return
            connection.execute(
                "INSERT OR IGNORE INTO votes (study, rater, trial, shown, picked, milliseconds) "
                f"SELECT :study, :rater, :trial, :shown, :picked, :milliseconds WHERE {_IS_OPEN}",
                {
                    "study": study.id,
                    "rater": vote.rater_id,
                    "trial": vote.trial_index,
                    "shown": json.dumps(vote.option_order),
                    "picked": json.dumps(vote.selected_options),
                    "milliseconds": vote.milliseconds,
                },
            )

    def remove_vote(self, study: Study, rater_id: int, trial_index: int, step: int) -> None:
        """Does nothing unless the study is open and `step` is that of the rater's last vote."""
        values = {"study": study.id, "rater": rater_id, "trial": trial_index}
        with self._open_transaction(write=True) as connection:
            if step == _count_votes(connection, study, rater_id) - 1:
                connection.execute(
                    "DELETE FROM votes WHERE study = :study AND rater = :rater AND trial = :trial "
                    f"AND {_IS_OPEN}",
                    values,
                )
                connection.execute(
                    "UPDATE settings SET undo_count = undo_count + 1 WHERE study = :study", values
                )

    def list_votes(self, study: Study) -> list[Vote]:
        query = "SELECT rater, trial, shown, picked, milliseconds, time FROM votes WHERE study = ?"
        decode = msgspec.json.Decoder(list[int]).decode
        with self._open_transaction() as connection:
            rows = connection.execute(f"{query} ORDER BY rater, trial", [study.id]).fetchall()
            connection.commit()  # releases the read lock, so that decoding does not block votes
            return [
                Vote(rater_id, trial_index, decode(option_order), decode(selected_options), *timing)
                for rater_id, trial_index, option_order, selected_options, *timing in rows
            ]
