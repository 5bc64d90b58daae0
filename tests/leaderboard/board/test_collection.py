import shutil
from pathlib import Path

import msgspec

from fontbench.files import write_record
from fontbench.results.result import RESULT, read_result
from fontbench.results.shipped import SHIPPED_LABEL
from fontbench_leaderboard.board.collection import (
    BUNDLED_RESULTS,
    collect_results,
    is_bundled,
)


def find_rows(model):
    (table,) = [
        t for t in collect_results(Path(), include_bundled=True).tables if t.protocol.data == "starter"
    ]
    return [row for row in table.blocks[0].rows if row.method_info.model == model]


def test_a_copy_of_a_bundled_run_replaces_its_row():
    shutil.copytree(next(BUNDLED_RESULTS.glob("vqfont-*")), "copy")
    assert [is_bundled(row) for row in find_rows("vqfont")] == [False]


def test_a_user_run_does_not_merge_with_a_bundled_run():
    result = read_result(next(BUNDLED_RESULTS.glob("vqfont-*")))
    method_info = msgspec.structs.replace(result.method_info, seed=1)
    write_record(Path("copy", RESULT), msgspec.structs.replace(result, method_info=method_info))
    assert {row.method_info.changes: row.seeds for row in find_rows("vqfont")} == {
        (): [1],
        (SHIPPED_LABEL,): [0],
    }
    assert [row.method_info.changes for row in find_rows("nearest")] == [()]


def test_a_copy_of_one_seed_leaves_the_bundled_row_complete():
    expected_seeds = [row.seeds for row in find_rows("redraw")]
    row = max(find_rows("redraw"), key=lambda row: len(row.seeds))
    assert len(row.seeds) > 1
    shutil.copytree(next(iter(row.results)), "copy")
    assert [row.seeds for row in find_rows("redraw") if is_bundled(row)] == expected_seeds
    assert [row.seeds for row in find_rows("redraw") if not is_bundled(row)] == [row.seeds[:1]]
