from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from fontbench_leaderboard.board.tiers import is_ablation, sort_by_tier
from support.synthetic_results import write_synthetic_results


@pytest.fixture
def table(load_table):
    write_synthetic_results(Path(), 1)
    return load_table(Path())


def test_the_largest_tier_is_first(table):
    tables = [replace(table, preset=preset) for preset in ("medium", "smoke", "standard", "", "quick")]
    assert [table.preset for table in sort_by_tier(tables)] == ["standard", "medium", "quick", "", "smoke"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ((), False),
        (("model.sam=false",), False),
        (("shipped",), False),
        (("model.sam=false", "shipped"), True),
    ],
)
def test_only_a_shipped_row_with_changed_options_is_an_ablation(table, changes, expected):
    (row,) = table.blocks[0].rows
    method_info = msgspec.structs.replace(row.method_info, changes=changes)
    assert is_ablation(replace(row, method_info=method_info)) == expected
