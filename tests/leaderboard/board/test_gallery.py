import pytest

from fontbench.errors import UserError
from fontbench_leaderboard.board.collection import get_first_run
from fontbench_leaderboard.board.gallery import (
    find_glyphs,
    group_by_task,
    open_table_ground_truth,
    rank_worst_glyphs,
    read_task_scores,
)


@pytest.fixture
def table(results_directory, load_table):
    return load_table(results_directory)


@pytest.fixture
def ground_truth(results_directory, table):
    return open_table_ground_truth(results_directory, table, [])


@pytest.fixture
def blank_row(table):
    return next(row for row in table.blocks[0].rows if row.method_info.model == "blank")


def test_typed_characters_are_found_once_in_every_font(ground_truth):
    tasks = ground_truth.get_tasks("UFUC")
    keys, missing_characters = find_glyphs(tasks, f" {tasks[0].characters[3]}龘\n{tasks[0].characters[3]}")
    assert (group_by_task(keys), missing_characters) == ({task: [(task, 3)] for task in tasks}, "龘")


def test_the_worst_glyphs_of_the_blank_control_have_the_most_ink(table, ground_truth, blank_row):
    keys = rank_worst_glyphs(ground_truth.get_tasks("UFUC"), blank_row, table.columns[0])
    brightness = [ground_truth.read_truth(task)[index].mean() for task, index in keys]
    assert (len(keys), brightness) == (2 * 12, pytest.approx(sorted(brightness), abs=0.01))


def test_truncated_scores_are_reported(ground_truth, blank_row):
    path = get_first_run(blank_row)[0] / "scores.csv"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(UserError, match="is damaged"):
        read_task_scores(blank_row, ground_truth.index.tasks)


@pytest.mark.parametrize(("text", "expected"), [("{", "is damaged"), ('{"format": 99}', "newer fontbench")])
def test_unreadable_ground_truth_is_not_reported_as_missing(results_directory, table, text, expected):
    next(results_directory.rglob("originals.json")).write_text(text)
    with pytest.raises(UserError, match=expected):
        open_table_ground_truth(results_directory, table, [])
