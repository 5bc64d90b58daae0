"""The leaderboard page: the table, its downloads, and the plot of quality against cost."""

from pathlib import Path

import streamlit as st

from fontbench.errors import FontbenchError, describe_error
from fontbench.results.latex import render_latex
from fontbench.results.table import Table, restrict_rows
from fontbench_leaderboard.board.command_line import format_command
from fontbench_leaderboard.board.standings import (
    COST_HEADERS,
    build_standings_layout,
    format_standings_csv,
    list_exclusions,
    rank_rows,
)
from fontbench_leaderboard.pages import url_state
from fontbench_leaderboard.pages.cost_plot import render_cost_plot
from fontbench_leaderboard.pages.markup import render_download_button, render_notice, render_template
from fontbench_leaderboard.pages.new_study import render_shipped_study_offer
from fontbench_leaderboard.pages.study_results import get_study_results
from fontbench_leaderboard.pages.widgets import select_column, select_table
from fontbench_leaderboard.study.columns import add_study_columns, matches_table
from fontbench_leaderboard.study.store import DATABASE_FILE, StudyStore


def render_page(results_directory: Path) -> None:
    if all(path.name == DATABASE_FILE for path in results_directory.glob("[!.]*")):
        command = format_command("run model=fsfont", results_directory)
        render_notice(f"You have no runs yet. After “{command}”, reload this page to see yours in its table.")
        render_shipped_study_offer()
    if not (table := select_table(results_directory)):
        return
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        metric_slot, rows = st.container(width="content"), table.blocks[0].rows
        exclusions = url_state.select_many(
            "Hide methods that were given",
            "hide",
            list_exclusions(rows),
            lambda exclusion: exclusion.description,
            placeholder="Nothing is hidden",
            width=380,
        )
    if exclusions:
        if not (rows := [row for row in rows if all(each.allows(row.method_info) for each in exclusions)]):
            render_notice("Every method is hidden.")
            return
        table = restrict_rows(table, rows)
    table = _add_featured_study(StudyStore(results_directory), table)
    with metric_slot:
        column = select_column("Rank by", table, table.columns)
    table = rank_rows(table, column)
    layout = build_standings_layout(table)
    with controls:
        render_download_button("CSV", "results.csv", format_standings_csv(table).encode("utf-8-sig"))
        render_download_button("LaTeX", "results.tex", render_latex(layout).encode())
    row_classes = [*(row.method_info.kind for row in table.blocks[0].rows), "control"]  # the real glyphs
    render_template(
        "table",
        header=layout.header,
        rows=zip(row_classes, layout.blocks[0][1], strict=False),
        secondary_index=len(layout.header) - len(COST_HEADERS),
        notes=layout.notes,
        footnotes=layout.marks,
    )
    render_cost_plot(table, column)


def _add_featured_study(store: StudyStore, table: Table) -> Table:
    try:
        for study in store.list_studies():
            if study.is_featured and matches_table(study, table):
                return add_study_columns(table, study, get_study_results(store, study))
    except FontbenchError as error:
        render_notice(f"Skipped: {describe_error(error)}")
    return table
