"""The choices that several pages share: the table, its rows and a metric."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from fontbench.results.labels import format_row_label, shorten_labels
from fontbench.results.layout import SPLIT_NAMES
from fontbench.results.table import Column, Row, Table, restrict_rows
from fontbench_leaderboard.board.collection import collect_results, is_control
from fontbench_leaderboard.board.standings import select_split, sort_rows
from fontbench_leaderboard.board.tiers import (
    format_full_label,
    has_own_rows,
    is_ablation,
    is_own,
    sort_by_tier,
)
from fontbench_leaderboard.pages import url_state
from fontbench_leaderboard.pages.markup import render_notice

DEFAULT_METHOD_COUNT, MAX_METHOD_COUNT = 12, 24


def _get_table_id(table: Table) -> str:
    return "-".join(filter(None, [table.preset, table.protocol.faces, table.protocol.id]))


def _format_table_title(table: Table) -> str:
    protocol = table.protocol
    return (
        f"{table.preset or 'any preset'} · {protocol.data} · {protocol.faces} faces · {protocol.size} px · "
        f"{protocol.references} references · {protocol.id}"
    )


def select_table(results_directory: Path, is_preferred: Callable[[Table], bool] = bool) -> Table | None:
    """One split of one table, with short labels. The default is the largest tier that `is_preferred`."""
    collection = collect_results(
        results_directory, include_bundled=url_state.get_flag("shipped", default=True)
    )
    render_notice(*(f"Skipped: {error}" for error in collection.errors))
    tables, table = {_get_table_id(table): table for table in sort_by_tier(collection.tables)}, None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if tables:
            default = next((table_id for table_id in tables if is_preferred(tables[table_id])), None)
            table = url_state.select_one(
                "Table", "table", tables, _format_table_title, default=default, width=560
            )
            splits = {block.split: block.split for block in reversed(table.blocks)}
            split = url_state.select_one("Split", "split", splits, SPLIT_NAMES.__getitem__, width=340)
            table = select_split(table, split)
        url_state.select_flag("Shipped results", "shipped", default=True)
        shows_ablations = url_state.select_flag("Ablations", "ablations", default=False)
    if table is None:
        render_notice("There are no results to show. Turn on “Shipped results”.")
        return None
    own_table_ids = [table_id for table_id in tables if has_own_rows(tables[table_id])]
    if own_table_ids and not has_own_rows(table):
        st.button(
            "Your runs are in another table. Show it",
            type="tertiary",
            icon=":material/arrow_forward:",
            on_click=url_state.set_parameter,
            args=("table", own_table_ids[:1]),
        )
    rows = [row for row in table.blocks[0].rows if shows_ablations or not is_ablation(row)]
    return shorten_labels(restrict_rows(table, rows) if 0 < len(rows) < len(table.blocks[0].rows) else table)


def select_column(label: str, table: Table, columns: list[Column]) -> Column:
    options, default = {column.name: column for column in columns}, table.ranking_column
    return url_state.select_one(
        label,
        "metric",
        options,
        lambda column: column.label,
        default=default.name if default else None,
        width=180,
    )


def index_rows(rows: list[Row]) -> dict[str, Row]:
    """By the label that stands for a row in the address, and does not depend on the other rows."""
    return {format_full_label(row): row for row in rows}


def format_method(row: Row) -> str:
    return format_row_label(row, seeds=False)


def select_methods(table: Table, rows: list[Row]) -> list[Row]:
    """Defaults to the user's methods and then the shipped ones, each best first. Controls are listed last."""
    rows = sort_rows(rows, table.ranking_column or table.columns[0])
    options = index_rows(sorted(rows, key=lambda row: (is_control(row), not is_own(row), is_ablation(row))))
    default = [label for label, row in options.items() if not is_control(row)] or list(options)
    return url_state.select_many(
        "Methods",
        "method",
        options,
        format_method,
        default=default[:DEFAULT_METHOD_COUNT],
        limit=MAX_METHOD_COUNT,
    )
