"""The command line: finds the command, and turns failures into one line and an exit status."""

import io
import logging
import os
import sys
from collections.abc import Mapping, Sequence

from fontbench import __version__
from fontbench.commands import COMMANDS
from fontbench.errors import (
    FontbenchError,
    UserError,
    describe_error,
    describe_plugin_error,
    make_unknown_name_error,
    translate_out_of_memory,
)
from fontbench.plugins import CommandEntry
from fontbench.plugins.loggers import attach_log_handler
from fontbench.plugins.registry import Entries, get_registry
from fontbench.runtime import distributed

INTERRUPTED_EXIT_STATUS = 130
HELP_FLAGS = {"-h", "--help"}


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)  # not cached: a progress bar replaces sys.stderr


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log_level = logging.DEBUG if distributed.is_main_process() else logging.CRITICAL
    try:
        with attach_log_handler(_StderrHandler(logging.INFO), log_level):
            _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except BrokenPipeError:  # as in `fontbench report | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("Stopped. The same command resumes from what was saved.", file=sys.stderr)
        return INTERRUPTED_EXIT_STATUS
    except (FontbenchError, OSError) as error:
        if distributed.is_main_process() or not isinstance(error, UserError):
            print(f"error: {_describe_failure(error)}", file=sys.stderr)
        return error.exit_status if isinstance(error, FontbenchError) else 2
    return 0


def _describe_failure(error: Exception) -> str:
    """A file error in a third-party model or metric names its line. Other exceptions keep their traceback."""
    if isinstance(error, FontbenchError):  # the registry itself may have raised it
        return describe_error(error)
    groups = get_registry().generators, get_registry().metrics
    return describe_plugin_error(
        error, [group[name].module for group in groups for name in group.external_names]
    )


def _dispatch(arguments: list[str]) -> None:
    commands = Entries[CommandEntry]("command")
    commands.add(COMMANDS, "fontbench")
    for name, entry in get_registry().commands.items():
        commands.add([entry], get_registry().commands.packages[name])

    if arguments == ["--version"]:
        print(f"fontbench {__version__}")
        return
    word_count = 2 if " ".join(arguments[:2]) in commands else 1
    name, options = " ".join(arguments[:word_count]), arguments[word_count:]
    if name not in commands and (name in ("", "help") or HELP_FLAGS & set(arguments)):
        print(_format_overview(commands))
    elif name not in commands:
        is_group = any(command.startswith(f"{name} ") for command in commands)
        raise make_unknown_name_error("command", " ".join(arguments[:2]) if is_group else name, commands)
    elif HELP_FLAGS & set(options):
        print(_format_help(commands[name]))
    else:
        with translate_out_of_memory("lower data.size, references or model.width, or close other programs"):
            commands[name].load()(options)


def _format_overview(commands: Mapping[str, CommandEntry]) -> str:
    width = max(map(len, commands))
    lines = "\n".join(f"  {name:{width}}  {entry.summary}" for name, entry in commands.items())
    return (
        "fontbench: train, score and compare few-shot font generators\n\n"
        f"Usage: fontbench COMMAND [key=value ...]\n\n{lines}\n\n"
        "`fontbench COMMAND --help` shows a command's options."
    )


def _format_help(entry: CommandEntry) -> str:
    return (
        f"Usage: fontbench {entry.name} {entry.usage}".rstrip()
        + f"\n\n{entry.summary[0].upper()}{entry.summary[1:]}."
    )
