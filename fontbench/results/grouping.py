"""Which results of a table are the seeds of one row, and which of their scores may share a column."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from os.path import commonpath
from pathlib import Path

import numpy as np

from fontbench.plugins.registry import get_registry
from fontbench.plugins.revisions import compute_code_digest
from fontbench.results.result import MethodInfo, MetricVersion, Result


def get_row_key(method_info: MethodInfo) -> tuple[object, ...]:
    """Within a table, what the seeds of one row have in common. Rows are sorted by it."""
    return (
        method_info.kind != "control",
        method_info.kind,
        method_info.model,
        -method_info.model_revision,
        method_info.recipe,
        -method_info.recipe_revision,
        method_info.variant,
        method_info.training.images if method_info.training else 0,
        # Runs of one model and variant were given the same; an outside method's seeds may declare otherwise.
        repr(_get_declarations(method_info)) if method_info.kind == "outside" else "",
    )


def _get_declarations(info: MethodInfo) -> tuple[object, ...]:
    return info.shots, info.test_time_tuning, info.reads_training_faces, info.outside_data


def group_into_tables(results: Mapping[Path, Result]) -> list[tuple[str, dict[Path, Result]]]:
    """The preset and results of each table. Controls and outside methods join every preset of a protocol."""
    comparable: dict[tuple[str, str], dict[Path, Result]] = defaultdict(dict)
    for path, result in results.items():
        comparable[result.protocol.id, result.protocol.faces][path] = result
    return [
        (
            preset,
            {path: result for path, result in group.items() if result.method_info.preset in (preset, "")},
        )
        for group in comparable.values()
        for preset in sorted({result.method_info.preset for result in group.values()} - {""}) or [""]
    ]


def group_into_rows(results: Mapping[Path, Result]) -> list[tuple[str, dict[Path, Result]]]:
    """Each row's location and its results, one per seed. Of copies, the one with the most metrics counts."""
    groups: dict[tuple[object, ...], dict[Path, Result]] = defaultdict(dict)
    by_metric_count = sorted(results.items(), key=lambda item: len(item[1].metrics))
    for directory, result in reversed(by_metric_count):  # of equal copies, the last is kept
        group = groups[get_row_key(result.method_info)]
        if not any(_is_copy(result, other) for other in group.values()):
            group[directory] = result
    return [row for key in sorted(groups) for row in _split_by_location(groups[key])]


def _is_copy(first: Result, second: Result) -> bool:
    if first.method_info.kind == "control":  # determined by the protocol and the row key
        return True
    shared_metrics = [
        name
        for name, measurement in first.metrics.items()
        if name in second.metrics and measurement.version == second.metrics[name].version
    ]
    if (first.method_info.seed, first.glyphs_sha256) != (second.method_info.seed, second.glyphs_sha256):
        return False
    first_scores, second_scores = (_list_scores(result, shared_metrics) for result in (first, second))
    # With a tolerance, because a copy may have been scored again on other hardware.
    return len(first_scores) == len(second_scores) and np.allclose(first_scores, second_scores, 1e-3, 1e-4)


def _list_scores(result: Result, metrics: Iterable[str]) -> list[float]:
    splits = [scores for name in metrics for scores in result.metrics[name].splits.values()]
    return [mean for scores in splits for mean in scores.faces.values()]


def _split_by_location(results: Mapping[Path, Result]) -> list[tuple[str, dict[Path, Result]]]:
    """Different results of one seed get separate rows, by the shortest path prefix that separates them."""
    by_seed = sorted(results, key=lambda directory: results[directory].method_info.seed)
    rows, depth = {"": by_seed}, 0
    while any(len({results[path].method_info.seed for path in row}) < len(row) for row in rows.values()):
        root = commonpath([directory.absolute() for directory in results])
        rows, depth = defaultdict(list), depth + 1
        for directory in by_seed:
            prefix = Path(*directory.absolute().relative_to(root).parts[:depth])
            rows[f"in {prefix.as_posix()}"].append(directory)
    return [(location, {path: results[path] for path in rows[location]}) for location in sorted(rows)]


def select_metric_versions(results: Iterable[Result]) -> dict[str, MetricVersion]:
    """For each metric, the version that its column shows: the installed one, or else the most frequent."""
    counts: dict[str, Counter[MetricVersion]] = defaultdict(Counter)
    for result in results:
        for name, measurement in result.metrics.items():
            counts[name][measurement.version] += 1
    selected = {}
    for name, counter in counts.items():
        versions = [version for version, _ in counter.most_common()]
        if len(versions) > 1 and (entry := get_registry().metrics.get(name)):
            installed = entry.revision, compute_code_digest(entry)
            versions.sort(key=lambda version: (version.revision, version.code) != installed)
        selected[name] = versions[0]
    return selected
