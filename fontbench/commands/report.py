"""`fontbench report`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_list, parse_overrides
from fontbench.results.formats import FORMATS
from fontbench.results.parts import BREAKDOWNS
from fontbench.results.result import Result
from fontbench.results.selection import Selection, apply_labels, select_tables
from fontbench.results.table import Table, add_ranks, build_tables

RANK_COLUMN = "rank"


@dataclass
class ReportConfig(Selection):
    format: str = "table"
    by: str | None = None
    split: str | None = None
    columns: str | None = None  # metrics, and `rank`
    labels: str | None = None  # one for each of `models`
    rank: str | None = None  # the metric to rank by


def command(arguments: Sequence[str]) -> None:
    config = compose_config(ReportConfig, parse_overrides(arguments))
    check_choice("format", config.format, FORMATS)
    print(FORMATS[config.format](build_report(config)))


def print_report(results: Mapping[Path, Result]) -> None:
    if results:
        print(FORMATS["table"]([add_ranks(table, table.ranking_column) for table in build_tables(results)]))


def build_report(config: ReportConfig, results: Mapping[Path, Result] | None = None) -> list[Table]:
    """`results` replaces the search on disk."""
    check_choice("by", config.by, BREAKDOWNS)
    tables = select_tables(config, results, by=config.by)
    metrics = list(dict.fromkeys(column.name for table in tables for column in table.columns))
    check_choice("split", config.split, sorted({block.split for table in tables for block in table.blocks}))
    check_choice("rank", config.rank, metrics)
    for name in parse_list(config.columns or ""):
        check_choice("columns", name, [*metrics, RANK_COLUMN])
    tables = [_select_cells(table, config) for table in tables]
    if config.labels or config.format == "latex":
        return [apply_labels(table, config.models, config.labels) for table in tables]
    return tables


def _select_cells(table: Table, config: ReportConfig) -> Table:
    """Keeps the blocks of `split` and the columns of `columns`, and ranks the rows."""
    columns = {column.name: column for column in table.columns}
    names = list(dict.fromkeys(parse_list(config.columns or ""))) or [*columns, RANK_COLUMN]
    table = replace(table, blocks=[block for block in table.blocks if config.split in (None, block.split)])
    if RANK_COLUMN in names or config.rank:
        table = add_ranks(table, columns.get(config.rank) if config.rank else table.ranking_column)
    return replace(table, columns=[columns[name] for name in names if name in columns])
