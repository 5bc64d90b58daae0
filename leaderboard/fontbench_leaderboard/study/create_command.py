"""`fontbench study create`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fontbench.config.checks import CHOICES, check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_list, parse_overrides
from fontbench.errors import UserError, format_truncated_list
from fontbench.protocol.definition import SPLITS
from fontbench.results.result import Result, read_result
from fontbench.results.selection import Selection, load_results, matches_pattern, select_tables
from fontbench.results.table import Row, Table
from fontbench_leaderboard.board.collection import is_bundled, is_control
from fontbench_leaderboard.board.command_line import format_command
from fontbench_leaderboard.board.tiers import has_local_glyphs, is_ablation, is_own
from fontbench_leaderboard.study.creation import StudyOptions, create_study, select_default_rows
from fontbench_leaderboard.study.routes import get_study_path

type Candidate = tuple[Table, list[Row]]


@dataclass
class CreateConfig(StudyOptions):
    results: Path = Path("runs")
    models: str | None = None
    runs: str | None = None
    shipped: bool | None = None  # None: only where the user has no row
    preset: str | None = None
    data: str | None = None
    protocol: str | None = None
    faces: str = "test"


def run_command(arguments: Sequence[str]) -> None:
    config = compose_config(CreateConfig, parse_overrides(arguments))
    check_choice("split", config.split, SPLITS)
    check_choice("faces", config.faces, CHOICES["faces"])
    if config.seed < 0:
        raise UserError(f"seed={config.seed} is out of range; it must be 0 or more")
    table, rows = _select_listed_runs(config) if config.runs else _select_models(config)
    study = create_study(config.results, table, rows, config)
    check_count = sum(trial.is_attention_check for trial in study.design.trials)
    print(
        f"{study.title}: {len(study.design.trials) - check_count} trials and {check_count} attention checks"
    )
    print("\n".join(f"  {method.label}" for method in study.design.methods))
    if study.is_closed:
        print(f"It is closed. Run `{format_command(f'study reopen study={study.id}', config.results)}`.")
    print(
        f"Start `{format_command('leaderboard share=true', config.results)}`, "
        f"and send raters the link that ends in {get_study_path(study)}"
    )


def _select_listed_runs(config: CreateConfig) -> Candidate:
    results: dict[Path, Result] = {}
    for path in (Path(name).expanduser() for name in parse_list(config.runs or "")):
        if (result := read_result(path)) is None:
            raise UserError(f"{path} has no result; runs= takes run directories and submission files")
        results[path] = result
    for table in select_tables(Selection(preset=config.preset, protocol=config.protocol), results):
        if table.blocks and len(table.blocks[0].rows) == len(results):
            return table, table.blocks[0].rows
    raise UserError(
        "runs= must list two or more different methods, one seed of each, "
        "with the same protocol, faces and preset"
    )


def _select_rows(table: Table, config: CreateConfig) -> list[Row]:
    """In the table's order, so that the order of `models=` does not change the study."""
    rows, patterns = table.blocks[0].rows, parse_list(config.models or "")
    if not patterns:
        all_methods = [row for row in rows if not (is_control(row) or is_ablation(row))]
        return all_methods if config.shipped else select_default_rows(table)
    selected = []
    for pattern in patterns:
        if not (matches := [row for row in rows if matches_pattern(row.method_info, pattern)]):
            return []
        user_matches = [row for row in matches if not is_bundled(row)]
        selected += matches if config.shipped or pattern.endswith(":all") else user_matches or matches
    return [row for row in rows if row in selected]


def _select_models(config: CreateConfig) -> Candidate:
    results = load_results(config.results, shipped=config.shipped is not False)
    selection = Selection(
        config.results, preset=config.preset, data=config.data, protocol=config.protocol, faces=config.faces
    )
    select_tables(replace(selection, models=config.models), results)  # reports an unknown name
    tables = [table for table in select_tables(selection, results) if table.blocks]
    candidates = [(table, rows) for table in tables if len(rows := _select_rows(table, config)) > 1]
    if not candidates:
        models = sorted({row.method_info.model for table in tables for row in table.blocks[0].rows})
        raise UserError(
            "a study needs two or more different methods with the same protocol and preset; run another, "
            f"or list two in models= from: {format_truncated_list(models, 30)}"
        )

    def get_preference(candidate: Candidate) -> tuple[bool, bool, bool]:
        table, rows = candidate
        return not any(map(is_bundled, rows)), any(map(is_own, rows)), has_local_glyphs(table)

    best_preference = max(map(get_preference, candidates))
    candidates = [candidate for candidate in candidates if get_preference(candidate) == best_preference]
    if len(candidates) > 1:
        options = format_truncated_list(
            f"protocol={table.protocol.id}" + (f" preset={table.preset}" if table.preset else "")
            for table, _ in candidates
        )
        raise UserError(f"these results are in {len(candidates)} tables; choose one: {options}")
    return candidates[0]
