"""Selects rows from the user's results and the shipped ones, by the options that several commands share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from fontbench.config.checks import check_choice
from fontbench.config.overrides import parse_list
from fontbench.errors import UserError, format_truncated_list, make_unknown_name_error
from fontbench.results.given import FACTS, is_within
from fontbench.results.grouping import group_into_tables
from fontbench.results.labels import shorten_labels
from fontbench.results.result import MethodInfo, Result, find_results, log_skipped
from fontbench.results.shipped import (
    SHIPPED_LABEL,
    SUPERSEDED_LABEL,
    find_shipped_directories,
    find_shipped_results,
)
from fontbench.results.submission import find_submissions
from fontbench.results.submission_checks import SUBMITTED_LABEL
from fontbench.results.table import Table, build_table, sort_tables

_SOURCES = ("own", SHIPPED_LABEL, SUBMITTED_LABEL)


@dataclass
class Selection:
    """The base class of a command's config. None selects every value."""

    results: Path = Path("runs")
    shipped: bool = False
    models: str | None = None  # comma-separated patterns; see `matches_pattern`
    preset: str | None = None
    data: str | None = None
    protocol: str | None = None
    faces: str | None = None
    given: str | None = None  # the most that a row may be given: `none`, or names of `FACTS`
    max_references: int | None = None


def load_results(
    directory: Path, *, shipped: bool, on_skipped: Callable[[str], None] = log_skipped
) -> dict[Path, Result]:
    """The results and submissions below `directory`, and the shipped ones that they do not duplicate."""
    results = find_results(directory, on_skipped)
    if shipped:
        results = find_shipped_results(results) | results
    for root in (*(find_shipped_directories() if shipped else ()), directory):
        results |= find_submissions(root, results.values(), on_skipped)
    return results


def matches_pattern(method_info: MethodInfo, pattern: str) -> bool:
    """`NAME` is the user's rows of a model and its shipped default row, and `NAME:all` is all its rows.

    `NAME:a=1:b=2` is the rows with exactly these options, and `NAME:default` those with none. The terms
    `own`, `shipped` and `submitted` restrict the source. A shipped row that also ships at a newer revision
    needs the term `superseded`.
    """
    if not f"{pattern}:".startswith(f"{method_info.model}:"):
        return False
    terms = set(pattern.removeprefix(method_info.model).lower().split(":")) - {""}
    source = next((label for label in _SOURCES if label in method_info.changes), "own")
    if (sources := terms & set(_SOURCES)) and source not in sources and method_info.kind != "control":
        return False
    terms -= sources
    if terms == {"all"} or not (terms or source == SHIPPED_LABEL):
        return True
    options = {term.lower() for term in (*method_info.variant, f"recipe={method_info.recipe}")}
    required = {term for term in options if "=" in term and not term.startswith(("code=", "recipe="))}
    required |= options & {SUPERSEDED_LABEL}
    return required <= terms - {"default"} <= options


def select_tables(
    selection: Selection, results: Mapping[Path, Result] | None = None, *, by: str | None = None
) -> list[Table]:
    """The tables that match, with only the rows of `selection.models`, in that order.

    If some tables have all those models, the others are omitted. `results` replaces the search on disk.
    """
    if results is None:
        results = load_results(selection.results, shipped=selection.shipped)
    if not results:
        raise UserError(
            f"no results in {selection.results}; create one with `fontbench run`, "
            "or set results= or shipped=true"
        )
    groups = group_into_tables(_filter_by_given(_filter_by_protocol(results, selection), selection))
    presets = sorted({preset for preset, _ in groups} - {""})
    if selection.preset and not presets:
        raise UserError(f"these results have no preset; remove preset={selection.preset}")
    check_choice("preset", selection.preset, presets)
    groups = [(preset, group) for preset, group in groups if selection.preset in (None, preset)]
    if not (patterns := parse_list(selection.models or "")):
        return sort_tables(build_table(group, preset, by) for preset, group in groups)

    for pattern in patterns:
        _check_pattern(pattern, [result.method_info for _, group in groups for result in group.values()])
    groups = [(preset, selected) for preset, group in groups if (selected := _filter_rows(group, patterns))]
    complete_groups = [
        (preset, group) for preset, group in groups if all(_filter_rows(group, [p]) for p in patterns)
    ]
    tables = (build_table(group, preset, by) for preset, group in complete_groups or groups)
    return sort_tables(_order_rows(table, patterns) for table in tables)


def select_table(selection: Selection, results: Mapping[Path, Result] | None = None) -> Table:
    """The only table that matches. It has a row for each of `selection.models`."""
    tables = [table for table in select_tables(selection, results) if table.blocks]
    if not tables:
        raise UserError("these results have no scores; score them with `fontbench evaluate`")
    descriptions = "; ".join(
        f"protocol={table.protocol.id} faces={table.protocol.faces}"
        + f" preset={table.preset}" * bool(table.preset)
        for table in tables
    )
    method_infos = [row.method_info for row in tables[0].blocks[0].rows]
    for pattern in parse_list(selection.models or ""):
        if not any(matches_pattern(method_info, pattern) for method_info in method_infos):
            raise UserError(f"no table has all of models={selection.models}; they are in: {descriptions}")
    if len(tables) > 1:
        raise UserError(f"{len(tables)} tables match; add the options of one: {descriptions}")
    return tables[0]


def apply_labels(table: Table, models: str | None, labels: str | None) -> Table:
    """Shortens the rows' labels, and names the rows of each item of `models` by that item of `labels`."""
    names, patterns = parse_list(labels or ""), parse_list(models or "")
    if names and len(names) != len(patterns):
        raise UserError(f"labels= has {len(names)} items and models= has {len(patterns)}; give one for each")
    return shorten_labels(
        table, lambda info: names[_find_pattern_index(info, patterns) or 0] if names else None
    )


def _find_pattern_index(method_info: MethodInfo, patterns: Iterable[str]) -> int | None:
    """The index of the first pattern that matches."""
    return next((i for i, pattern in enumerate(patterns) if matches_pattern(method_info, pattern)), None)


def _filter_by_protocol(results: Mapping[Path, Result], selection: Selection) -> Mapping[Path, Result]:
    """An error lists only the values that would match, given the options before it."""
    for option, attribute in (("faces", "faces"), ("data", "data"), ("protocol", "id")):
        if (expected := getattr(selection, option)) is not None:
            values = {path: getattr(result.protocol, attribute) for path, result in results.items()}
            check_choice(option, expected, sorted(set(values.values())))
            results = {path: result for path, result in results.items() if values[path] == expected}
    return results


def _filter_by_given(results: Mapping[Path, Result], selection: Selection) -> Mapping[Path, Result]:
    allowed = list(FACTS) if selection.given is None else parse_list(selection.given)
    for name in allowed:
        check_choice("given", name, ["none", *FACTS])
    selected = {
        path: result
        for path, result in results.items()
        if is_within(result.method_info, allowed, selection.max_references)
    }
    if not selected:
        raise UserError("no row is within given= and max_references=; allow more, or remove them")
    return selected


def _filter_rows(results: Mapping[Path, Result], patterns: list[str]) -> dict[Path, Result]:
    return {
        path: result
        for path, result in results.items()
        if _find_pattern_index(result.method_info, patterns) is not None
    }


def _check_pattern(pattern: str, method_infos: list[MethodInfo]) -> None:
    if any(matches_pattern(method_info, pattern) for method_info in method_infos):
        return
    model = pattern.partition(":")[0]
    variants = {
        ":".join([model, *(info.variant or ["default"])]) for info in method_infos if info.model == model
    }
    if not variants:
        raise make_unknown_name_error("model", model, sorted({info.model for info in method_infos}))
    raise UserError(f"no row matches {pattern!r}; choose from {format_truncated_list(sorted(variants), 12)}")


def _order_rows(table: Table, patterns: list[str]) -> Table:
    blocks = [
        replace(
            block, rows=sorted(block.rows, key=lambda r: _find_pattern_index(r.method_info, patterns) or 0)
        )
        for block in table.blocks
    ]
    return replace(table, blocks=blocks)
