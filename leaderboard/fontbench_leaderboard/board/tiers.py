"""Orders tables by tier, and classifies their rows."""

from collections.abc import Iterable
from dataclasses import replace

from fontbench.results.labels import format_row_label
from fontbench.results.local_data import PACKAGED_DATA
from fontbench.results.selection import matches_pattern
from fontbench.results.table import Row, Table
from fontbench_leaderboard.board.collection import is_bundled, is_control

TIERS = ("smoke", "", "quick", "medium", "standard", "paper")  # "" is a table without a trained method


def format_full_label(row: Row) -> str:
    """Unlike a short label, it does not depend on the other rows of the table."""
    return format_row_label(replace(row, label=""), seeds=False)


def is_ablation(row: Row) -> bool:
    """A shipped row with other options than its model's defaults. The user's rows are always shown."""
    return not matches_pattern(row.method_info, row.method_info.model)


def is_own(row: Row) -> bool:
    """The user's runs and submissions. Controls belong to every table."""
    return not (is_bundled(row) or is_control(row))


def has_own_rows(table: Table) -> bool:
    return any(map(is_own, table.blocks[0].rows))


def has_local_glyphs(table: Table) -> bool:
    """Whether the real glyphs can be expected on this machine without `data prepare`."""
    return table.protocol.data in PACKAGED_DATA or has_own_rows(table)


def sort_by_tier(tables: Iterable[Table]) -> list[Table]:
    """The largest tier first. Within a tier: test faces, then the user's tables, then most rows."""

    def get_sort_key(table: Table) -> tuple[int, bool, bool, int]:
        tier = TIERS.index(table.preset if table.preset in TIERS else "")
        return tier, table.protocol.faces == "test", has_own_rows(table), len(table.blocks[0].rows)

    return sorted(tables, key=get_sort_key, reverse=True)
