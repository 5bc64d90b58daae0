"""Adds a study's results to a leaderboard table."""

from dataclasses import replace

from fontbench.results.table import Cell, Column, Row, Table
from fontbench_leaderboard.board.tiers import format_full_label
from fontbench_leaderboard.study.analysis import StudyResults
from fontbench_leaderboard.study.design import StudyMethod, StudyTask
from fontbench_leaderboard.study.store import Study

STUDY_COLUMNS: dict[StudyTask, Column] = {
    "style": Column("user_s", "User(S)", True, [{}]),
    "accuracy": Column("user_c", "User(C)", True, [{}]),
}


def _find_matching_rows(rows: list[Row], method: StudyMethod) -> list[Row]:
    """The rows with `method`'s glyph hash. Its label decides between rows with identical glyphs."""
    matches = [
        row
        for row in rows
        if any(result.glyphs_sha256 == method.glyphs_sha256 for result in row.results.values())
    ]
    return [row for row in matches if format_full_label(row) == method.label] or matches


def matches_table(study: Study, table: Table) -> bool:
    design, protocol, block = study.design, table.protocol, table.blocks[0]
    if (design.protocol, design.faces, design.split) != (protocol.id, protocol.faces, block.split):
        return False
    return any(_find_matching_rows(block.rows, method) for method in design.methods)


def add_study_columns(table: Table, study: Study, study_results: StudyResults) -> Table:
    """Only rows whose exact glyphs the raters saw get cells."""
    (block,) = table.blocks
    rows = [replace(row, cells=dict(row.cells)) for row in block.rows]
    for index, method in enumerate(study.design.methods):
        for row in _find_matching_rows(rows, method):
            for task, result in study_results.task_results.items():
                is_best = table.ranked and result.winner_index == index
                row.cells[STUDY_COLUMNS[task].name] = Cell(result.proportions[index], is_best)
    notes = [
        f"{STUDY_COLUMNS[task].label}: study {study.id}, {result.vote_count:,} votes from "
        f"{result.rater_count:,} raters; its intervals are over raters and fonts."
        for task, result in study_results.task_results.items()
    ]
    columns = [*table.columns, *(STUDY_COLUMNS[task] for task in study_results.task_results)]
    return replace(table, columns=columns, blocks=[replace(block, rows=rows)], notes=(*table.notes, *notes))
