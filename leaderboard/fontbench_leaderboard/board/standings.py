"""One split of a table as the leaderboard shows it: filtered, ranked, and with costs."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

from fontbench.results.formats import build_records, format_csv
from fontbench.results.given import FACTS, is_within
from fontbench.results.layout import Layout, Text, build_layout
from fontbench.results.result import MethodInfo
from fontbench.results.table import Column, Row, Table, add_ranks
from fontbench_leaderboard.board.costs import compute_cost, get_hardware_suffixes

COST_HEADERS = ("Parameters", "Training", "Glyphs/s")


class Exclusion(NamedTuple):
    description: str
    allows: Callable[[MethodInfo], bool]


def select_split(table: Table, split: str) -> Table:
    return replace(table, blocks=[block for block in table.blocks if block.split == split])


def list_exclusions(rows: Sequence[Row]) -> dict[str, Exclusion]:
    """The filters on what a method was given, by name. A method that does not declare a fact is excluded."""
    exclusions = {
        name: Exclusion(
            f"{fact.letter}: {fact.description}", partial(is_within, allowed=FACTS.keys() - {name})
        )
        for name, fact in FACTS.items()
    }
    for count in sorted({row.method_info.shots or 0 for row in rows} - {0})[:-1]:
        allows = partial(is_within, allowed=FACTS, max_references=count)
        exclusions[f"references-{count}"] = Exclusion(f"more references than {count}", allows)
    return exclusions


def sort_rows(rows: Sequence[Row], column: Column) -> list[Row]:
    """Best first. Rows without a score in `column` are last."""
    scored_rows = [row for row in rows if column.name in row.cells]
    scored_rows.sort(key=lambda row: row.cells[column.name].estimate.mean, reverse=column.higher_is_better)
    return scored_rows + [row for row in rows if column.name not in row.cells]


def rank_rows(table: Table, column: Column) -> Table:
    """`table` sorted by `column`, with rank intervals."""
    (block,) = table.blocks
    rows = sort_rows(block.rows, column)
    columns = sorted(table.columns, key=lambda other: other != column)  # a phone shows only the first
    return add_ranks(replace(table, columns=columns, blocks=[replace(block, rows=rows)]), column)


def build_standings_layout(table: Table) -> Layout:
    """The screen and the LaTeX download both show this."""
    layout, rows = build_layout(table), table.blocks[0].rows
    ((block_name, cell_rows),), suffixes = layout.blocks, get_hardware_suffixes(rows)

    def move_rank[T](cells: list[T]) -> list[T]:
        return [cells[0], cells[-1], *cells[1:-1]] if table.ranked_by else cells

    def format_costs(row: Row) -> list[Text]:
        cost = compute_cost(row)
        return [
            Text("" if cost.parameters is None else f"{cost.parameters / 1e6:.2f}M"),
            Text("" if cost.minutes is None else f"{cost.minutes:,.1f} min{suffixes.get(cost.hardware, '')}"),
            Text("" if cost.glyphs_per_second is None else f"{cost.glyphs_per_second:,.0f}"),
        ]

    costs = [*map(format_costs, rows), [Text("")] * len(COST_HEADERS)]  # the last is for the real glyphs
    hardware = "; ".join(name + suffix for name, suffix in suffixes.items())
    return replace(
        layout,
        header=[*move_rank(layout.header), *COST_HEADERS],
        blocks=[
            (block_name, [move_rank(cells) + cost for cells, cost in zip(cell_rows, costs, strict=False)])
        ],
        notes=[*layout.notes, *([f"Trained on: {hardware}."] if hardware else [])],
    )


def format_standings_csv(table: Table) -> str:
    """The columns of `report format=csv`, and the costs."""
    costs = (asdict(compute_cost(row)) for row in table.blocks[0].rows)
    records = [record | cost for record, cost in zip(build_records(table), costs, strict=True)]
    header = dict.fromkeys(key for record in records for key in record)
    return format_csv(header, (map(record.get, header) for record in records))
