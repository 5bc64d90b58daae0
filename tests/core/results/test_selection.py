import pytest

from fontbench.errors import UserError
from fontbench.results import shipped
from fontbench.results.selection import Selection, select_table
from support.reports import FONT_SCORES, read_ufuc_rows, write_result


@pytest.fixture
def results(monkeypatch, tmp_path):
    write_result("own", "a", FONT_SCORES)
    write_result("steps", "a", FONT_SCORES + 0.01, generation=("model.steps=4",))
    write_result("warm", "a", FONT_SCORES + 0.02, init="b")
    write_result(tmp_path / "package/b", "b", FONT_SCORES + 0.03)
    write_result(tmp_path / "package/ablation", "b", FONT_SCORES + 0.04, changes=("model.sam=False",))
    write_result(tmp_path / "package/paper", "b", FONT_SCORES, preset="paper")
    monkeypatch.setattr(shipped, "find_shipped_directories", lambda: (tmp_path / "package",))


@pytest.mark.usefixtures("results")
@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ("b,a:default", ["b (short, shipped)", "a (short)"]),
        ("a", ["a (short)", "a (short, init=b)", "a (short, model.steps=4)"]),
        (
            "a:model.steps=4,b:model.sam=false",
            ["a (short, model.steps=4)", "b (short, model.sam=False, shipped)"],
        ),
        ("b:all", ["b (short, model.sam=False, shipped)", "b (short, shipped)"]),
    ],
)
def test_patterns_select_and_order_rows(cli, models, expected):
    rows = read_ufuc_rows(cli, "shipped=true", f"models={models}", "preset=quick")
    assert [row["label"] for row in rows] == expected


@pytest.mark.usefixtures("results")
def test_labels_and_columns(cli):
    options = "shipped=true", "models=a:default,b:all", "labels=Ours,Theirs", "columns=l1"
    assert [row["label"] for row in read_ufuc_rows(cli, *options)] == [
        "Ours",
        "Theirs (model.sam=False)",
        "Theirs",
    ]
    assert "Rank" not in cli("report", *options).out
    assert "Rank" in cli("report", *options[:-1], "columns=l1,rank").out


@pytest.mark.usefixtures("results")
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("models=b", "unknown model 'b'"),
        ("models=a:model.steps=5", "a:model.steps=4"),
        ("models=a labels=x,y", "labels= has 2 items and models= has 1"),
        ("columns=ssim", "choose from: l1, rank"),
        ("preset=paper", "choose from: quick"),
        ("given=all", "choose from: none, tuning, faces, data"),
    ],
)
def test_an_option_that_matches_nothing_lists_those_that_would(cli, options, expected):
    assert expected in cli.run_expecting_error("report", *options.split())


@pytest.mark.usefixtures("results")
def test_one_table_is_required_where_a_command_needs_one():
    assert select_table(Selection(shipped=True, models="a,b")).preset == "quick"
    with pytest.raises(UserError, match=r"2 tables match.*preset=paper"):
        select_table(Selection(shipped=True, models="b"))


def test_the_installed_package_ships_results():
    assert all(map(shipped.is_shipped, results := shipped.find_shipped_results({})))
    assert "fsfont" in {result.method_info.model for result in results.values()}
