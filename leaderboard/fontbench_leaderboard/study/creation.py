"""Creates a study from rows of a table, for the command line and the app."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.errors import UserError
from fontbench.results.glyph_archive import check_glyphs, has_glyphs
from fontbench.results.table import Row, Table
from fontbench_leaderboard.board.collection import get_first_run, is_bundled, is_control
from fontbench_leaderboard.board.gallery import open_table_ground_truth
from fontbench_leaderboard.board.tiers import has_local_glyphs, is_ablation, is_own, sort_by_tier
from fontbench_leaderboard.study.builder import StudyBuilder
from fontbench_leaderboard.study.store import Study, StudyStore

MAX_METHODS, MAX_TRIALS = 16, 1000


@dataclass
class StudyOptions:
    name: str = ""
    code: str = ""  # the completion code
    split: str = "UFUC"
    style: int = 30
    accuracy: int = 20
    seed: int = 0


def select_default_rows(table: Table) -> list[Row]:
    """The user's methods. If there are fewer than two, also the shipped ones, without ablations."""
    rows = [row for row in table.blocks[0].rows if not is_control(row)]
    own_rows = list(filter(is_own, rows))
    if len(own_rows) > 1:
        return own_rows
    shipped_rows = [row for row in rows if is_bundled(row) and not is_ablation(row)]
    return [*own_rows, *(row for row in shipped_rows if has_glyphs(get_first_run(row)[0]))][:MAX_METHODS]


def find_default_table(tables: Sequence[Table]) -> Table | None:
    """The largest tier that has two default rows, and needs no download."""
    candidates = (table for table in sort_by_tier(tables) if has_local_glyphs(table))
    return next((table for table in candidates if len(select_default_rows(table)) > 1), None)


def create_study(results_directory: Path, table: Table, rows: Sequence[Row], options: StudyOptions) -> Study:
    """Error messages name no command-line option, since the app shows them too."""
    if not 2 <= len(rows) <= MAX_METHODS:
        raise UserError(f"a study compares 2 to {MAX_METHODS} methods, not {len(rows)}; choose the methods")
    if min(options.style, options.accuracy) < 0 or not 0 < options.style + options.accuracy <= MAX_TRIALS:
        raise UserError(
            f"{options.style} style trials and {options.accuracy} accuracy trials are out of range; "
            f"each number must be 0 or more, and their sum from 1 to {MAX_TRIALS:,}"
        )
    for row in rows:
        check_glyphs(*get_first_run(row))
    ground_truth = open_table_ground_truth(results_directory, table, rows)
    builder = StudyBuilder(rows, ground_truth, options.split, options.seed)
    design = builder.build_design({"style": options.style, "accuracy": options.accuracy})
    return StudyStore(results_directory).add_study(
        design, builder.images, name=options.name, completion_code=options.code
    )
