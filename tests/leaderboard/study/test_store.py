import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec

from fontbench_leaderboard.study.design import StudyMethod
from fontbench_leaderboard.study.store import StudyStore, Vote
from support.synthetic_results import build_synthetic_design


def test_a_study_is_identified_by_its_glyphs_and_not_its_labels():
    store, design = StudyStore(Path()), build_synthetic_design(method_count=2)

    def add_with_first_method(method):
        return store.add_study(msgspec.structs.replace(design, methods=[method, design.methods[1]]), [b"png"])

    study = store.add_study(design, [b"png"])
    assert add_with_first_method(StudyMethod("m0 (recipe revision 1)", "0")) == study
    assert add_with_first_method(StudyMethod("m0", "other")).id == 2


def add_study(store, seed, *, has_vote=False, **changes):
    study = store.add_study(msgspec.structs.replace(build_synthetic_design(), seed=seed, **changes), [b"png"])
    if has_vote:
        store.add_vote(
            study, Vote(store.get_rater_id(study, "token", register=True), 0, [0, 1, 2, 3], [0], 5)
        )
    return study


def get_featured_ids(store):
    return [study.id for study in store.list_studies() if study.is_featured]


def test_only_the_owner_replaces_a_featured_study_that_has_votes():
    store = StudyStore(Path())
    add_study(store, 1)
    add_study(store, 2, has_vote=True)
    third = add_study(store, 3, has_vote=True)
    add_study(store, 4, split="UFSC")
    assert get_featured_ids(store) == [2, 4]
    store.set_featured(third, True)
    assert get_featured_ids(store) == [3, 4]
    store.set_featured(third, False)
    assert get_featured_ids(store) == [4]


def test_another_name_makes_another_study_of_the_same_trials():
    store, design = StudyStore(Path()), build_synthetic_design()
    ids = [store.add_study(design, [b"png"], name=name).id for name in ("pilot", " pilot\n", "main", "")]
    assert ids == [1, 1, 2, 1]


def test_a_deleted_study_leaves_no_data_and_its_id_is_not_used_again():
    store = StudyStore(Path())
    kept = add_study(store, 1, has_vote=True)
    deleted = store.add_study(build_synthetic_design(), [b"PRIVATE" * 1000], name="PRIVATE")
    store.get_rater_id(deleted, "participant:PRIVATE", register=True)
    store.delete_study(deleted)
    store.add_vote(deleted, Vote(0, 0, [0, 1, 2, 3], [0], 5))  # a request that was in progress
    assert b"PRIVATE" not in store.path.read_bytes()
    assert (store.list_studies(), store.count_votes(kept), store.count_votes(deleted)) == ([kept], 1, 0)
    assert add_study(store, 3).id == 3


def test_format_1_is_read_without_writing_and_upgraded_by_the_first_write():
    store = StudyStore(Path())
    studies = [add_study(store, seed, has_vote=seed < 3) for seed in (1, 2, 3)]
    votes = store.list_votes(studies[0])
    with closing(sqlite3.connect(store.path)) as connection:
        connection.executescript("DROP TABLE settings; PRAGMA user_version = 1")
    format_1_bytes = store.path.read_bytes()
    assert (get_featured_ids(store), store.list_votes(studies[0])) == ([2], votes)
    assert store.path.read_bytes() == format_1_bytes
    assert add_study(store, 4).id == 4
    assert (get_featured_ids(store), store.list_votes(studies[0])) == ([2], votes)


def test_the_stored_sample_of_format_2():
    shutil.copy(Path(__file__).parents[2] / "assets" / "stored" / "study-2.sqlite", "study.sqlite")
    store = StudyStore(Path())
    (study,) = store.list_studies()
    assert (study.title, study.completion_code) == ("Study 1: sample", "CODE")
    assert study.is_closed and study.is_featured
    assert store.list_participants(study) == {0: "synthetic"}
    assert [vote.selected_options for vote in store.list_votes(study)] == [[1]]
