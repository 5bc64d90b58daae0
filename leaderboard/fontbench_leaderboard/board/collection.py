"""Builds tables from the user's results, the submitted and the bundled ones."""

from dataclasses import dataclass
from pathlib import Path

from fontbench.results.result import Result
from fontbench.results.selection import load_results
from fontbench.results.shipped import SHIPPED_LABEL, is_shipped
from fontbench.results.table import Row, Table, build_tables

BUNDLED_RESULTS = Path(__file__).parents[1] / "results"


@dataclass(frozen=True)
class ResultCollection:
    tables: list[Table]  # those with one of the user's runs come first
    errors: list[str]  # one for each unreadable result


def collect_results(results_directory: Path, *, include_bundled: bool) -> ResultCollection:
    errors: list[str] = []
    results = load_results(results_directory, shipped=include_bundled, on_skipped=errors.append)
    user_paths = {path for path in results if not is_shipped(path)}
    tables = [table for table in build_tables(results) if table.blocks]

    def get_sort_key(table: Table) -> tuple[bool, bool]:
        has_user_run = any(
            user_paths & row.results.keys() for row in table.blocks[0].rows if not is_control(row)
        )
        return not has_user_run, not table.ranked

    return ResultCollection(sorted(tables, key=get_sort_key), errors)


def is_bundled(row: Row) -> bool:
    """A shipped row that `rescore` has copied still counts."""
    return SHIPPED_LABEL in row.method_info.changes or is_shipped(get_first_run(row)[0])


def is_control(row: Row) -> bool:
    return row.method_info.kind == "control"


def get_first_run(row: Row) -> tuple[Path, Result]:
    """The directory and result of the row's lowest seed, whose glyphs represent the row."""
    return next(iter(row.results.items()))
