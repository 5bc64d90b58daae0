"""The gallery page: generated glyphs beside the references and the ground truth."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import streamlit as st

from fontbench.errors import UserError, describe_error, format_truncated_list
from fontbench.protocol.benchmark import Task
from fontbench.results.comparison_figure import GlyphKey, Panel, build_panel, render_figure
from fontbench.results.glyph_archive import has_glyphs, read_result_glyphs
from fontbench.results.table import Column, Row, Table
from fontbench_leaderboard.board.collection import get_first_run
from fontbench_leaderboard.board.gallery import (
    find_glyphs,
    group_by_task,
    open_table_ground_truth,
    rank_worst_glyphs,
    read_task_scores,
)
from fontbench_leaderboard.board.tiers import has_local_glyphs
from fontbench_leaderboard.pages import url_state
from fontbench_leaderboard.pages.markup import render_download_button, render_notice, render_template
from fontbench_leaderboard.pages.widgets import (
    format_method,
    index_rows,
    select_column,
    select_methods,
    select_table,
)

GLYPHS_PER_ROW, FONTS_PER_PAGE, MAX_TEXT_LENGTH = 14, 12, 200
VIEWS = {"font": "One font", "characters": "Characters", "worst": "Worst cases"}


def render_page(results_directory: Path) -> None:
    if not (table := select_table(results_directory, has_local_glyphs)):
        return
    if not (available_rows := [row for row in table.blocks[0].rows if has_glyphs(get_first_run(row)[0])]):
        render_notice("The results in this table have no stored glyphs. Choose another table.")
        return
    rows = select_methods(table, available_rows)
    ground_truth = open_table_ground_truth(results_directory, table, rows)
    tasks, column = ground_truth.get_tasks(table.blocks[0].split), None
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        view = url_state.select_one(
            "Show", "show", {name: name for name in VIEWS}, VIEWS.__getitem__, is_segmented=True
        )
        if view == "font":
            keys, notice = _select_font_glyphs(tasks), ""
        elif view == "characters":
            keys, notice = _select_characters(tasks)
        elif rows:
            keys, column = _select_worst_glyphs(tasks, table, rows)
            notice = "" if keys else "This method has no score for each glyph by this metric. Choose another."
        else:
            keys, notice = [], "Choose one or more methods."
    render_notice(*filter(None, [notice]))
    if not (groups := group_by_task(keys)):
        return
    rows = _drop_unreadable_rows(rows, list(groups))
    directories = {format_method(row): get_first_run(row)[0] for row in rows}
    panels = [build_panel(ground_truth, directories, group) for group in groups.values()]
    scores = _format_scores(rows, groups, column) if column else {}
    for panel in panels:
        render_template("panel", panel=panel, scores=scores.get(panel.font, {}))
    with controls:
        _render_export(panels)


def _select_font_glyphs(tasks: list[Task]) -> Sequence[GlyphKey]:
    task = url_state.select_one("Font", "font", {task.face: task for task in tasks}, lambda task: task.face)
    return url_state.select_page(
        "page", [(task, index) for index in range(len(task.characters))], GLYPHS_PER_ROW
    )


def _select_characters(tasks: list[Task]) -> tuple[Sequence[GlyphKey], str]:
    """The glyphs, and a notice."""
    text = url_state.enter_text("Characters", "text", tasks[0].characters[:6], MAX_TEXT_LENGTH)
    keys, missing_characters = find_glyphs(tasks, text)
    page_tasks = url_state.select_page("font_page", list(group_by_task(keys)), FONTS_PER_PAGE)
    notice = "" if keys else "Type one or more characters."
    if missing_characters:
        notice = (
            f"Not in this split’s gallery: {format_truncated_list(missing_characters, 20)}. "
            f"It has {format_truncated_list(tasks[0].characters, 50)}."
        )
    return [key for key in keys if key[0] in page_tasks], notice


def _select_worst_glyphs(
    tasks: list[Task], table: Table, rows: list[Row]
) -> tuple[Sequence[GlyphKey], Column]:
    row = url_state.select_one("Of", "worst_of", index_rows(rows), format_method, width=220)
    column = select_column(
        "By", table, [column for column in table.columns if column.name in row.cells] or table.columns
    )
    task_groups = {"": tasks} | {task.face: [task] for task in tasks}
    selected_tasks = url_state.select_one(
        "In",
        "worst_in",
        task_groups,
        lambda group: "All fonts" if group is tasks else group[0].face,
        width=220,
    )
    return url_state.select_page(
        "worst_page", rank_worst_glyphs(selected_tasks, row, column), GLYPHS_PER_ROW
    ), column


def _drop_unreadable_rows(rows: list[Row], tasks: list[Task]) -> list[Row]:
    readable_rows, errors = [], []
    for row in rows:
        try:
            for task in tasks:
                read_result_glyphs(get_first_run(row)[0], task)
            readable_rows.append(row)
        except (UserError, OSError) as error:
            errors.append(f"Skipped: {describe_error(error)}")
    render_notice(*errors)
    return readable_rows


def _format_scores(
    rows: list[Row], groups: dict[Task, list[GlyphKey]], column: Column
) -> dict[str, dict[str, list[str]]]:
    """Font -> method -> the score of each glyph."""
    texts: dict[str, dict[str, list[str]]] = {task.face: {} for task in groups}
    for row in filter(lambda row: column.name in row.cells, rows):
        with suppress(UserError, OSError, KeyError):  # the glyphs are shown without scores
            for task, scores in read_task_scores(row, list(groups)).items():
                values = scores[column.name].iloc[[index for _, index in groups[task]]]
                texts[task.face][format_method(row)] = [f"{value:.3f}".replace("nan", "") for value in values]
    return texts


def _render_export(panels: list[Panel]) -> None:
    popover = st.popover("Export the figure", on_change="rerun", key="export")
    with popover:
        if popover.open:  # a large figure takes seconds to render
            for file_format in ("pdf", "png"):
                render_download_button(
                    file_format.upper(), f"figure.{file_format}", render_figure(panels, file_format)
                )
