from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fontbench_leaderboard.study.session import Answer, RaterSession
from fontbench_leaderboard.study.store import StudyStore
from support.synthetic_results import build_synthetic_design


@pytest.mark.slow
def test_fifty_concurrent_raters_who_send_every_answer_twice():
    stores = StudyStore(Path()), StudyStore(Path())  # like two servers on one database
    study = stores[0].add_study(build_synthetic_design(style_count=8), [b"png"])

    def answer_all_trials(index):
        store, token = stores[index % 2], f"token{index // 2}"
        session = RaterSession(store, study, store.get_rater_id(study, token, register=True))
        for step in range(8):
            session.submit_answer(Answer(step, frozenset([index % 4]), 5))

    with ThreadPoolExecutor(100) as pool:
        list(pool.map(answer_all_trials, range(100)))
    expected = [(rater_id, trial_index) for rater_id in range(50) for trial_index in range(8)]
    assert [(vote.rater_id, vote.trial_index) for vote in stores[1].list_votes(study)] == expected


@pytest.mark.parametrize(("step", "positions"), [(1, [0]), (0, []), (0, [0, 1]), (0, [4]), (99, [0])])
def test_an_invalid_answer_is_not_stored(step, positions):
    store = StudyStore(Path())
    study = store.add_study(build_synthetic_design(), [b"png"])
    with pytest.raises(ValueError, match="trial"):
        RaterSession(store, study, 0).submit_answer(Answer(step, frozenset(positions), 5))
    assert not store.list_votes(study)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 3), st.integers(0, 3)), max_size=12))
def test_any_sequence_of_answers_and_undos_leaves_a_prefix_of_the_trials(actions):
    """Stale tabs and retries send any step."""
    with TemporaryDirectory(dir=".") as directory:
        store, expected = StudyStore(Path(directory)), []
        study = store.add_study(build_synthetic_design(style_count=3), [b"png"])
        session, votes_by_revision = RaterSession(store, study, 0), {}
        for is_undo, step, position in actions:
            if is_undo:
                session.undo_answer(step)
                expected = expected[:-1] if step == len(expected) - 1 else expected
            elif step <= min(len(expected), 2):
                session.submit_answer(Answer(step, frozenset([position]), 5))
                expected = [*expected, [position]] if step == len(expected) else expected
            votes = {vote.trial_index: vote.selected_options for vote in store.list_votes(study)}
            assert votes == dict(zip(session.trial_order, expected, strict=False))
            assert votes_by_revision.setdefault(store.get_vote_revision(study), votes) == votes
