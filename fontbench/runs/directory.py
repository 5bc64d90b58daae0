"""The directories of runs and results, and a run's lock and log file."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.files import compute_digest, compute_file_digest, lock_directory
from fontbench.plugins.loggers import attach_log_handler
from fontbench.plugins.registry import get_registry
from fontbench.protocol.definition import Protocol
from fontbench.results.result import WEIGHTS
from fontbench.runs.identity import add_code_label, format_run_name

CONFIG, PROTOCOL, LOG = "config.yaml", "protocol.json", "run.log"
CONTROLS = "controls"
MODEL_CARD = "MODEL_CARD.md"  # only exported weights have one


def get_run_directory(settings: Settings, protocol: Protocol) -> Path:
    """Where `fontbench run` puts a run with these settings, under the installed code."""
    return settings.results / format_run_name(add_code_label(settings), protocol)


def get_control_directory(results: Path, name: str, protocol: Protocol) -> Path:
    return results / CONTROLS / f"{name}-{protocol.id}"


def get_external_directory(results: Path, name: str, seed: int, protocol: Protocol) -> Path:
    return results / f"outside-{_make_slug(name)}-seed{seed}-{compute_digest(name, protocol.id)[:8]}"


def _make_slug(text: str) -> str:
    return re.sub(r"\W+", "-", text)[:40].strip("-")


def get_result_directory(
    run_directory: Path,
    faces: str,
    protocol: Protocol,
    code: str | None = None,
    generation_changes: Sequence[str] = (),
) -> Path:
    """The run directory for the test faces with all references; a subdirectory for any other scoring.

    `code` names the source that generates the glyphs, if it is not the source that trained the run.
    """
    name = faces
    if protocol.references < len(protocol.reference_set):
        name += f"-references-{protocol.references}"
    if generation_changes:
        values = "-".join(change.partition(".")[2] for change in generation_changes)
        name += f"-{_make_slug(values)}-{compute_digest(*generation_changes)[:6]}"
    if code:
        name += f"-code-{code}"
    return run_directory if name == "test" else run_directory / name


def find_run_directory(directory: Path) -> Path | None:
    """The run that `directory` is, or is a result of."""
    return next((path for path in (directory, directory.parent) if (path / CONFIG).is_file()), None)


def find_shipped_weights() -> dict[str, Path]:
    """The directory of each model's shipped weights."""
    entries = get_registry().generators.values()
    return {entry.name: entry.weights for entry in entries if entry.weights and is_exported(entry.weights)}


def resolve_run_path(source: str | Path) -> Path:
    """The directory of the shipped weights that `source` names, unless it is also the path of a run."""
    path = Path(source).expanduser()
    shipped_directory = None if (path / CONFIG).is_file() else find_shipped_weights().get(str(source))
    return (shipped_directory or path).resolve()


def is_exported(directory: Path) -> bool:
    return (directory / MODEL_CARD).is_file()


def get_weights_name(directory: Path) -> str:
    """A label without a path. It omits a run's seed, so that continuations of one row's seeds share a row."""
    names = {path.resolve(): name for name, path in find_shipped_weights().items()}
    return names.get(directory) or re.sub(r"-seed\d+-", "-", directory.name)


def get_evaluation_directory(settings: Settings, weights_directory: Path, protocol: Protocol) -> Path:
    """Where `fontbench evaluate` puts the results of exported weights, whose directory it never writes."""
    digest = compute_digest(compute_file_digest(weights_directory / WEIGHTS), protocol.id, *settings.changes)
    return settings.results / f"{settings.model_name}-weights-{settings.preset}-{digest[:8]}"


def _reject_symlinks(run_directory: Path) -> None:
    """A copied run must not redirect a write outside itself. Links to files are replaced, not followed."""
    for path in run_directory.rglob("*"):
        if path.is_symlink() and not path.is_file():
            raise UserError(f"{path} is a link where results would be written; remove the link")


class _LogFileHandler(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported by the next write of a checkpoint or a result."""

    def close(self) -> None:
        with suppress(OSError):
            super().close()


@contextmanager
def lock_run_directory(run_directory: Path) -> Iterator[None]:
    """Locks the directory against other processes, and copies log messages into its log file."""
    _reject_symlinks(run_directory)
    with lock_directory(run_directory, wait=False), _log_to_file(run_directory / LOG):
        yield


@contextmanager
def _log_to_file(path: Path) -> Iterator[None]:
    if path.is_symlink():
        path.unlink()
    handler = _LogFileHandler(path, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    with closing(handler), attach_log_handler(handler):
        yield
