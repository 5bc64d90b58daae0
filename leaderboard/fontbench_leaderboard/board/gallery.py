"""Selects glyphs to compare across methods: by font, by character, or by worst score."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fontbench.errors import UserError
from fontbench.protocol.benchmark import Task
from fontbench.results.comparison_figure import GlyphKey
from fontbench.results.formats import escape_spreadsheet_text
from fontbench.results.glyph_scores import read_glyph_scores
from fontbench.results.ground_truth import GroundTruthArchive, open_ground_truth
from fontbench.results.result import GLYPH_SCORES
from fontbench.results.table import Column, Row, Table
from fontbench_leaderboard.board.collection import get_first_run


def open_table_ground_truth(results_directory: Path, table: Table, rows: Iterable[Row]) -> GroundTruthArchive:
    return open_ground_truth(results_directory, table.protocol, [get_first_run(row)[0] for row in rows])


def read_task_scores(row: Row, tasks: Sequence[Task]) -> dict[Task, pd.DataFrame]:
    """The scores of the row's lowest seed, in the order of each task's characters."""
    directory, _ = get_first_run(row)
    scores, task_scores = read_glyph_scores(directory), {}
    for task in tasks:
        in_task = (scores["font"] == escape_spreadsheet_text(task.face)) & (scores["split"] == task.split)
        task_scores[task] = scores[in_task].head(len(task.characters)).reset_index(drop=True)
        if len(task_scores[task]) != len(task.characters):
            raise UserError(
                f"{directory / GLYPH_SCORES} is damaged: it has {len(task_scores[task])} of "
                f"{len(task.characters)} rows for {task.face}, {task.split}; "
                "delete it and score the run again"
            )
    return task_scores


def find_glyphs(tasks: Sequence[Task], text: str) -> tuple[list[GlyphKey], str]:
    """Every font's glyphs for the characters of `text`, and the characters that are in no task."""
    requested = dict.fromkeys("".join(text.split()))
    keys = [
        (task, task.characters.index(character))
        for task in tasks
        for character in requested
        if character in task.characters
    ]
    matched = {task.characters[index] for task, index in keys}
    return keys, "".join(character for character in requested if character not in matched)


def rank_worst_glyphs(tasks: Sequence[Task], row: Row, column: Column) -> list[GlyphKey]:
    """Every glyph of `tasks` that has a score in `column`, worst first."""
    scores = {
        (task, index): score
        for task, task_scores in read_task_scores(row, tasks).items()
        for index, score in enumerate(task_scores.get(column.name, ()))
        if not np.isnan(score)
    }
    return sorted(scores, key=scores.__getitem__, reverse=not column.higher_is_better)


def group_by_task(keys: Iterable[GlyphKey]) -> dict[Task, list[GlyphKey]]:
    """The tasks, and each task's keys, keep the order of `keys`."""
    groups = defaultdict(list)
    for key in keys:
        groups[key[0]].append(key)
    return dict(groups)
