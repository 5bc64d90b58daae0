from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from fontbench_leaderboard.study import store as store_module
from fontbench_leaderboard.study.routes import build_rater_routes, get_preview_path, get_study_path
from fontbench_leaderboard.study.store import StudyStore
from support.synthetic_results import build_synthetic_design

ANSWER = {"step": 0, "positions": [1], "milliseconds": 5}


@pytest.fixture
def study_store():
    return StudyStore(Path())


@pytest.fixture
def study(study_store):
    return study_store.add_study(build_synthetic_design(style_count=1), [b"png"])


@pytest.fixture
def study_path(study):
    return get_study_path(study)


@pytest.fixture
def client(study_store):
    return TestClient(Starlette(routes=build_rater_routes(study_store)))


def test_a_rater_progresses_from_welcome_to_done(client, study_path):
    assert client.get(f"{study_path}/state").json()["task"] == "no-cookies"
    client.get(study_path)
    assert client.get(f"{study_path}/start").json()["task"] == "welcome"  # only POST registers a rater
    assert client.post(f"{study_path}/start").json()["task"] == "style"
    assert client.post(f"{study_path}/vote", json=ANSWER).json()["task"] == "done"


def test_a_full_study_registers_no_rater(client, study_path, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_RATERS", 0)
    client.get(study_path)
    assert client.post(f"{study_path}/start").json()["task"] == "full"


def test_error_responses_reveal_nothing(client, study_path, study_store):
    assert client.get("/study/other").status_code == 404
    client.get(study_path)
    client.post(f"{study_path}/start")
    responses = [client.post(f"{study_path}/vote", content=body) for body in (b"{", b"x" * 5000)]
    study_store.path.write_bytes(b"damaged" * 100)
    responses.append(client.get(f"{study_path}/state"))
    assert [(response.status_code, response.text) for response in responses] == [
        (400, ""),
        (413, ""),
        (503, ""),
    ]


def answer_trial(client, study_path, query=""):
    client.get(study_path)
    client.post(f"{study_path}/start{query}")
    return client.post(f"{study_path}/vote{query}", json=ANSWER).json()


def test_a_participant_counts_once_in_any_browser(client, study_path, study_store, study):
    assert answer_trial(client, study_path)["code"] is None
    for query in ("?participant=P01", "?participant=P01+", "?PROLIFIC_PID=P01&STUDY_ID=1"):
        client.cookies.clear()
        assert answer_trial(client, study_path, query)["code"] == study.completion_code
    assert (study_store.count_votes(study), study_store.list_participants(study)) == (2, {1: "P01"})


@pytest.mark.parametrize("participant", ["", "{{%PROLIFIC_PID%}}", "${e://Field/id}", "=1+1", "x" * 129])
def test_an_invalid_participant_id_registers_no_rater(client, study_path, study_store, study, participant):
    response = client.post(f"{study_path}/start", params={"participant": participant})
    assert (response.json()["task"], study_store.count_raters(study)) == ("invalid-participant", 0)


def test_a_closed_study_changes_no_vote_and_still_shows_the_code(client, study_path, study_store, study):
    answer_trial(client, study_path, "?participant=finished")
    client.post(f"{study_path}/start?participant=started")
    study_store.set_closed(study, True)
    for query in ("?participant=started", "?participant=new", ""):
        assert answer_trial(client, study_path, query) == {"task": "closed"}
    state = client.post(f"{study_path}/undo?participant=finished", json={"step": 0}).json()
    assert state["code"] == study.completion_code
    assert (study_store.count_votes(study), study_store.count_raters(study)) == (1, 2)
    study_store.set_closed(study, False)
    assert answer_trial(client, study_path, "?participant=started")["task"] == "done"


def test_a_preview_stores_nothing(client, study_store, study):
    study_store.set_closed(study, True)
    expected_bytes, path = study_store.path.read_bytes(), get_preview_path(study)
    assert client.post(f"{path}/start").json()["task"] == "style"
    assert answer_trial(client, path)["task"] == "done"
    assert client.post(f"{path}/undo", json={"step": 0}).json()["task"] == "style"
    assert study_store.path.read_bytes() == expected_bytes
