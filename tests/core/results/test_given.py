import json
from pathlib import Path

import pytest

from fontbench.results.result import read_result
from support.reports import FONT_SCORES, read_ufuc_rows, write_result

NOTHING = {"test_time_tuning": False, "reads_training_faces": False, "outside_data": ""}


@pytest.fixture
def results():
    write_result("a", "plain", FONT_SCORES, shots=3, **NOTHING)
    write_result("b", "tuned", FONT_SCORES - 0.01, shots=100, **NOTHING | {"test_time_tuning": True})
    write_result("c", "web", FONT_SCORES, shots=100, **NOTHING | {"outside_data": "900 fonts"})
    write_result("d", "unknown", FONT_SCORES, kind="outside", preset="")


@pytest.mark.usefixtures("results")
def test_every_format_shows_what_a_method_was_given(cli):
    assert [row["given"] for row in read_ufuc_rows(cli)] == ["3", "100 T", "100 D", "?"]
    for output_format in ("table", "md", "latex", "json"):
        text = cli("report", f"format={output_format}", "columns=l1").out
        assert "100 T" in text
        assert "900 fonts" in text


@pytest.mark.usefixtures("results")
@pytest.mark.parametrize(
    ("option", "expected"),
    [("given=none", ["plain"]), ("given=tuning,faces", ["plain", "tuned"]), ("max_references=10", ["plain"])],
)
def test_filters_exclude_undeclared_rows(cli, option, expected):
    assert [row["model"] for row in read_ufuc_rows(cli, option)] == expected


@pytest.mark.usefixtures("results")
def test_groups_are_ranked_separately(cli):
    write_result("e", "worse", FONT_SCORES + 0.01, shots=3, **NOTHING)
    rows = {row["model"]: (row["group"], row["best"]) for row in read_ufuc_rows(cli, "by=given")}
    assert rows["plain"] == ("references only", "l1")
    assert rows["tuned"] == ("test-time tuning on the references", "")


@pytest.mark.parametrize(
    ("method_info", "expected"),
    [
        ({"model": "fsfont"}, (False, False, "")),
        ({"model": "redraw"}, (True, False, "")),
        ({"model": "redraw", "changes": ["model.tuning_steps=0"]}, (False, False, "")),
        ({"model": "agisnet", "changes": ["model.finetune_steps=9"]}, (True, False, "")),
        ({"model": "plugin"}, (None, False, "")),
        ({"model": "redraw", "kind": "outside"}, (None, None, None)),
    ],
)
def test_format_1_gets_the_facts_that_are_known(method_info, expected):
    write_result("a", "m", FONT_SCORES)
    path = Path("runs/a/result.json")
    entrant = {"kind": "method", "reads_training_faces": False} | method_info
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 1, "entrant": entrant}))
    info = read_result(path.parent).method_info
    assert (info.test_time_tuning, info.reads_training_faces, info.outside_data) == expected
