"""Command lines that messages recommend."""

import shlex
from pathlib import Path


def format_command(command: str, results_directory: Path) -> str:
    """Appends `results=` unless `results_directory` is the default, so that the command works as printed."""
    is_default = results_directory.resolve() == Path("runs").resolve()
    return f"fontbench {command}" + ("" if is_default else f" results={shlex.quote(str(results_directory))}")
