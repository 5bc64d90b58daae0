"""The `fontbench study` commands that act on stored studies."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench_leaderboard.board.command_line import format_command
from fontbench_leaderboard.study.export import format_raters_csv, format_votes_csv
from fontbench_leaderboard.study.routes import get_study_path
from fontbench_leaderboard.study.store import Study, StudyStore


@dataclass
class ListConfig:
    results: Path = Path("runs")


@dataclass
class StudyConfig(ListConfig):
    study: str | None = None  # its number or its name


@dataclass
class EditConfig(StudyConfig):
    name: str | None = None
    code: str | None = None
    leaderboard: bool | None = None


@dataclass
class DeleteConfig(StudyConfig):
    confirm: bool = False


def _list_stored_studies(results_directory: Path) -> list[Study]:
    if not (studies := StudyStore(results_directory).list_studies()):
        command = format_command("study create", results_directory)
        raise UserError(f"there is no study in {results_directory}; create one with `{command}`")
    return studies


def find_study(config: StudyConfig, *, defaults_to_newest: bool = False) -> tuple[StudyStore, Study]:
    """Without `config.study`, the only study, or with `defaults_to_newest` the newest of several."""
    studies = _list_stored_studies(config.results)
    ids = [str(study.id) for study in studies]
    if config.study is None:
        matches = studies[-1:] if defaults_to_newest else studies
    elif config.study in ids:
        matches = [studies[ids.index(config.study)]]
    elif not (matches := [study for study in studies if study.name == config.study]):
        check_choice("study", config.study, [*ids, *(study.name for study in studies if study.name)])
    if len(matches) > 1:
        raise UserError(
            f"several studies match; set study= to one of: {', '.join(str(s.id) for s in matches)}"
        )
    return StudyStore(config.results), matches[0]


def _open_study(arguments: Sequence[str], *, defaults_to_newest: bool = False) -> tuple[StudyStore, Study]:
    config = compose_config(StudyConfig, parse_overrides(arguments))
    return find_study(config, defaults_to_newest=defaults_to_newest)


def _print_study(store: StudyStore, study: Study) -> None:
    (study,) = store.list_studies(study.key)
    details = [
        "closed" if study.is_closed else "open",
        f"{len(study.design.methods)} methods on {study.design.split}",
        f"{store.count_votes(study):,} answers",
        *["on the leaderboard"] * study.is_featured,
        f"completion code {study.completion_code}",
        get_study_path(study),
    ]
    print(f"{study.title} ({', '.join(details)})")


def print_studies(arguments: Sequence[str]) -> None:
    config = compose_config(ListConfig, parse_overrides(arguments))
    for study in _list_stored_studies(config.results):
        _print_study(StudyStore(config.results), study)


def edit_study(arguments: Sequence[str]) -> None:
    config = compose_config(EditConfig, parse_overrides(arguments))
    if (config.name, config.code, config.leaderboard) == (None, None, None):
        raise UserError("there is nothing to change; set name=, code= or leaderboard=")
    store, study = find_study(config)
    store.edit_study(study, name=config.name or study.name, completion_code=config.code or study.custom_code)
    if config.leaderboard is not None:
        store.set_featured(study, config.leaderboard)
    _print_study(store, study)


def close_study(arguments: Sequence[str]) -> None:
    store, study = _open_study(arguments)
    store.set_closed(study, True)
    _print_study(store, study)


def reopen_study(arguments: Sequence[str]) -> None:
    store, study = _open_study(arguments)
    store.set_closed(study, False)
    _print_study(store, study)


def delete_study(arguments: Sequence[str]) -> None:
    config = compose_config(DeleteConfig, parse_overrides(arguments))
    store, study = find_study(config)
    description = f"{study.title} and its {store.count_votes(study):,} answers"
    if not config.confirm:
        if not sys.stdin.isatty():
            raise UserError(f"this would delete {description} permanently; add confirm=true")
        print(f"Delete {description} permanently? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise UserError("not confirmed; nothing was deleted")
    store.delete_study(study)
    print(f"Deleted {description}")


def print_votes(arguments: Sequence[str]) -> None:
    print(format_votes_csv(*_open_study(arguments, defaults_to_newest=True)))


def print_raters(arguments: Sequence[str]) -> None:
    print(format_raters_csv(*_open_study(arguments, defaults_to_newest=True)))
