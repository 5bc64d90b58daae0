"""A table as text: the title, cells and notes that the terminal, Markdown and LaTeX all show."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from fontbench.results.given import format_given
from fontbench.results.labels import format_rank, format_row_label
from fontbench.results.notes import describe_given, describe_statistics
from fontbench.results.statistics import Estimate
from fontbench.results.table import Block, Column, Row, Table

SPLIT_NAMES = {"UFSC": "UFSC: unseen fonts, seen characters", "UFUC": "UFUC: unseen fonts, unseen characters"}
NOTES = {
    "b": "trained against this metric's own network, which biases it",
    "c": "an unpaired method, given pairs by the recipe",
    "d": "submitted at another size and resized",
}


@dataclass(frozen=True)
class Text:
    text: str
    marks: str = ""  # keys of NOTES
    best: bool = False


@dataclass(frozen=True)
class Layout:
    """The columns are the label, what the method was given, the metrics and, in a ranked table, the rank."""

    title: str
    header: list[str]
    blocks: list[tuple[str, list[list[Text]]]]
    notes: list[str]
    marks: dict[str, str]


def get_row_marks(row: Row) -> str:
    method_info = row.method_info
    trained_with_pairs = method_info.training is not None and method_info.training.trained_with_pairs
    return "c" * trained_with_pairs + "d" * bool(method_info.resized)


def format_estimate(value: Estimate) -> str:
    """The margin reaches the farther bound, and is rounded up, so the range shown contains the interval."""
    decimal_places = 1 if abs(value.mean) >= 10 else 3
    if value.low is None or value.high is None:
        return f"{value.mean:.{decimal_places}f}"
    scale = 10**decimal_places
    margin = math.ceil(max(value.high - value.mean, value.mean - value.low) * scale) / scale
    return f"{value.mean:.{decimal_places}f}±{margin:.{decimal_places}f}"


def build_layout(table: Table, *, brief: bool = False) -> Layout:
    """`brief` omits the notes on the statistics."""
    protocol = table.protocol
    title = (
        f"Protocol {protocol.id}{f', preset {table.preset}' if table.preset else ''}: {protocol.data}, "
        f"{protocol.faces} faces, {protocol.size} px, {protocol.references} references"
    )
    blocks = [
        (
            f"{block.split}: {block.part}" if block.part else SPLIT_NAMES[block.split],
            _build_rows(table, block),
        )
        for block in table.blocks
    ]
    notes = [
        *([] if brief else describe_statistics(table)),
        *describe_given(table),
        *(note for column in table.columns for note in column.notes),
        *table.notes,
    ]
    used = "".join(cell.marks for _, rows in blocks for row in rows for cell in row)
    header = ["Method", "Given", *(f"{c.label} {'↑' if c.higher_is_better else '↓'}" for c in table.columns)]
    header += ["Rank"] if table.ranked_by else []
    return Layout(title, header, blocks, notes, {mark: note for mark, note in NOTES.items() if mark in used})


def _build_score_cell(row: Row, column: Column) -> Text:
    if cell := row.cells.get(column.name):
        return Text(format_estimate(cell.estimate), "b" * cell.trained_on_metric_network, cell.best)
    measurements = (result.metrics.get(column.name) for result in row.results.values())
    return Text("n/a" if any(m and m.note and not m.splits for m in measurements) else "")


def _list_ranks(block: Block, column: Column | None) -> list[str]:
    """Each row's rank by its mean, and the interval if that is wider: `3 (2–5)`."""
    if column is None:
        return [""] * len(block.rows)
    sign = -1 if column.higher_is_better else 1
    losses = [sign * row.cells[column.name].estimate.mean if row.rank else math.inf for row in block.rows]
    ordered = sorted(losses)
    return [
        f"{bisect_left(ordered, loss) + 1} ({format_rank(row.rank)})"
        if row.rank and len(set(row.rank)) > 1
        else format_rank(row.rank)
        for row, loss in zip(block.rows, losses, strict=True)
    ]


def _build_rows(table: Table, block: Block) -> list[list[Text]]:
    rows = [
        [
            Text(format_row_label(row), get_row_marks(row)),
            Text(format_given(row.method_info)),
            *(_build_score_cell(row, column) for column in table.columns),
            Text(rank),
        ]
        for row, rank in zip(block.rows, _list_ranks(block, table.ranked_by), strict=True)
    ]
    real = [format_estimate(block.real[c.name]) if c.name in block.real else "" for c in table.columns]
    if any(real):
        rows.append(list(map(Text, ["real glyphs", "", *real, ""])))
    return rows if table.ranked_by else [row[:-1] for row in rows]
