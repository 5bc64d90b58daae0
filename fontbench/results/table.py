"""Builds tables from results: an estimate for each row and metric, the best row, and rank intervals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from fontbench.config.presets import UNRANKED_PRESET
from fontbench.results.grouping import group_into_rows, group_into_tables, select_metric_versions
from fontbench.results.parts import BlockKey, Parts, collect_parts, collect_real_parts
from fontbench.results.result import MethodInfo, MetricVersion, ProtocolSummary, Result
from fontbench.results.samples import FontScores, RowScores, build_sample, estimate_rows, estimate_run
from fontbench.results.statistics import CrossedSample, Estimate
from fontbench.results.submission_checks import SUBMITTED_LABEL

RANKING_METRICS = ("dino", "lpips", "ssim", "l1")  # by preference


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    higher_is_better: bool
    settings: list[dict[str, str]]  # more than one, and its values are not comparable
    version: str = ""  # the metric's revision, and the digest of its undeclared source
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Cell:
    estimate: Estimate
    best: bool = False
    trained_on_metric_network: bool = False  # training used this metric's network
    seeds: Sequence[FontScores] = ()

    @property
    def seed_range(self) -> float | None:
        """The range of the seeds' means over fonts."""
        means = [float(scores.means.mean()) for scores in self.seeds]
        return max(means) - min(means) if len(means) > 1 else None


@dataclass(frozen=True)
class Row:
    method_info: MethodInfo
    seeds: list[int]
    cells: dict[str, Cell]
    results: dict[Path, Result]  # one for each seed
    location: str = ""  # distinguishes rows that differ only in their results
    label: str = ""  # replaces the full description
    rank: tuple[int, int] | None = None  # the best and worst plausible rank, by `Table.ranked_by`


@dataclass(frozen=True)
class Block:
    split: str
    part: str  # a font, a band of complexity or what the rows were given; empty for the whole split
    rows: list[Row]
    real: dict[str, Estimate] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    protocol: ProtocolSummary
    preset: str
    ranked: bool
    columns: list[Column]
    blocks: list[Block]
    by: str = ""
    notes: tuple[str, ...] = ()
    ranked_by: Column | None = None

    @property
    def ranking_column(self) -> Column | None:
        """The first of `RANKING_METRICS` that every row has, or else the first column."""
        columns = {column.name: column for column in self.columns}
        rows = [row for block in self.blocks for row in block.rows]
        complete = (name for name in RANKING_METRICS if rows and all(name in row.cells for row in rows))
        return columns.get(next(complete, ""), next(iter(self.columns), None))


def build_tables(results: Mapping[Path, Result], by: str | None = None) -> list[Table]:
    """One table per protocol, set of faces and preset."""
    return sort_tables(build_table(group, preset, by) for preset, group in group_into_tables(results))


def sort_tables(tables: Iterable[Table]) -> list[Table]:
    return sorted(tables, key=lambda t: (t.protocol.data, t.protocol.faces, -t.protocol.references, t.preset))


def build_table(results: Mapping[Path, Result], preset: str, by: str | None) -> Table:
    versions = select_metric_versions(results.values())
    comparable = {directory: _drop_other_versions(result, versions) for directory, result in results.items()}
    groups = group_into_rows(comparable)
    directories = [directory for _, group in groups for directory in group]
    columns = _build_columns(comparable[directory] for directory in directories)
    for column in columns:
        if omitted_count := sum(
            column.name in results[path].metrics and column.name not in comparable[path].metrics
            for path in directories
        ):
            column.notes.append(
                f"{column.label} is omitted for {omitted_count} result(s), scored by another version of the "
                "metric or with other options; score them again to compare them."
            )
    # A submission must not define what all rows share. Format 1 has no lineages.
    trusted_first = sorted(
        comparable.values(), key=lambda r: (SUBMITTED_LABEL in r.method_info.changes, not r.protocol.lineages)
    )
    protocol = trusted_first[0].protocol
    table = Table(protocol, preset, preset != UNRANKED_PRESET, columns, [], by or "")

    parts = {directory: collect_parts(directory, comparable[directory], by) for directory in directories}
    real_parts = _merge_real_parts(trusted_first, by)
    block_keys = dict.fromkeys(key for result_parts in parts.values() for key in result_parts)
    for key in sorted(block_keys, key=lambda key: (key[0], len(key[1]) * (by == "given"))):
        rows = [
            _build_row({path: results[path] for path in group}, location, parts, key)
            for location, group in groups
            if by != "given" or any(key in parts[path] for path in group)
        ]
        real = {name: estimate_run(s, name, protocol.lineages) for name, s in real_parts.get(key, {}).items()}
        table.blocks.append(Block(*key, _estimate_cells(table, rows), real))
    return table


def restrict_rows(table: Table, rows: Iterable[Row]) -> Table:
    """The table of these rows alone, with its statistics computed again."""
    paths = {path for row in rows for path in row.results}
    blocks = [
        replace(
            block, rows=_estimate_cells(table, [r for r in block.rows if not paths.isdisjoint(r.results)])
        )
        for block in table.blocks
    ]
    return replace(table, blocks=blocks, ranked_by=None)


def add_ranks(table: Table, column: Column | None) -> Table:
    """Sets each row's rank interval within its block. Where `column` cannot be ranked, there are none."""
    blocks = []
    for block in table.blocks:
        ranks = {}
        if (
            column
            and _is_ranked(table, column)
            and len(samples := build_samples(table, block.rows, column)) == 1
        ):
            ((indices, sample),) = samples
            if len(indices) > 1:
                ranks = dict(
                    zip(indices, sample.compute_rank_intervals(column.higher_is_better), strict=True)
                )
        blocks.append(
            replace(block, rows=[replace(row, rank=ranks.get(i)) for i, row in enumerate(block.rows)])
        )
    has_ranks = any(row.rank for block in blocks for row in block.rows)
    return replace(table, blocks=blocks, ranked_by=column if has_ranks else None)


def build_samples(table: Table, rows: Sequence[Row], column: Column) -> list[tuple[list[int], CrossedSample]]:
    """The indices and sample of each set of rows with scores for the same fonts. Usually there is one."""
    groups: dict[tuple[str, ...], dict[int, RowScores]] = defaultdict(dict)
    for index, row in enumerate(rows):
        if (cell := row.cells.get(column.name)) and cell.seeds:
            groups[cell.seeds[0].fonts][index] = RowScores(cell.seeds, row.method_info.kind != "control")
    return [
        (list(group), build_sample(list(group.values()), column.name, table.protocol.lineages))
        for group in groups.values()
    ]


def _is_ranked(table: Table, column: Column) -> bool:
    return table.ranked and len(column.settings) == 1


def _drop_other_versions(result: Result, versions: Mapping[str, MetricVersion]) -> Result:
    metrics = {name: value for name, value in result.metrics.items() if value.version == versions[name]}
    return msgspec.structs.replace(result, metrics=metrics)


def _build_columns(results: Iterable[Result]) -> list[Column]:
    columns: dict[str, Column] = {}
    for result in sorted(results, key=lambda result: -len(result.metrics)):
        for name, measurement in result.metrics.items():
            if name not in columns:
                version = f"{measurement.revision}+{measurement.code}".removesuffix("+")
                columns[name] = Column(name, measurement.label, measurement.higher_is_better, [], version)
            if measurement.settings not in (column := columns[name]).settings:
                column.settings.append(measurement.settings)
            if measurement.note and (note := f"{column.label}: {measurement.note}.") not in column.notes:
                column.notes.append(note)
    return list(columns.values())


def _merge_real_parts(results: Iterable[Result], by: str | None) -> Parts:
    """All results score the same ground truth, so the first that has a metric supplies it."""
    merged: Parts = defaultdict(dict)
    seen_metrics: set[str] = set()
    for result in results:
        if result.metrics.keys() - seen_metrics:
            seen_metrics |= result.metrics.keys()
            for key, metrics in collect_real_parts(result, by).items():
                merged[key] = metrics | merged[key]
    return merged


def _build_row(results: dict[Path, Result], location: str, parts: Mapping[Path, Parts], key: BlockKey) -> Row:
    """A row with a cell, not yet estimated, wherever all its seeds have scores for the same fonts."""
    by_seed = [parts[path].get(key, {}) for path in results]
    cells = {
        name: Cell(Estimate(0), seeds=[metrics[name] for metrics in by_seed])
        for name, first in by_seed[0].items()
        if all(name in metrics and metrics[name].fonts == first.fonts for metrics in by_seed[1:])
    }
    method_infos = [result.method_info for result in results.values()]
    return Row(method_infos[0], [method_info.seed for method_info in method_infos], cells, results, location)


def _estimate_cells(table: Table, rows: Sequence[Row]) -> list[Row]:
    cells: list[dict[str, Cell]] = [{} for _ in rows]
    for column in table.columns:
        for indices, sample in (samples := build_samples(table, rows, column)):
            is_ranked = _is_ranked(table, column) and len(samples) == 1
            best = sample.find_significant_best(column.higher_is_better) if is_ranked else None
            estimates = estimate_rows(sample, column.name, rows[indices[0]].cells[column.name].seeds[0])
            for position, (index, estimate) in enumerate(zip(indices, estimates, strict=True)):
                training = rows[index].method_info.training
                is_biased = (
                    training is not None and column.settings[0].get("weights") in training.loss_networks
                )
                cells[index][column.name] = Cell(
                    estimate, position == best, is_biased, rows[index].cells[column.name].seeds
                )
    return [replace(row, cells=row_cells, rank=None) for row, row_cells in zip(rows, cells, strict=True)]
