"""Failures that the command line reports in one line, without a traceback."""

import errno
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from traceback import walk_tb


class FontbenchError(Exception):
    """The work could not be finished. The message gives the cause and the remedy."""

    exit_status = 1


class UserError(FontbenchError):
    """An argument or input file is invalid."""

    exit_status = 2


class NewerFormatError(UserError):
    def __init__(self, path: object) -> None:
        super().__init__(f"{path} was written by a newer fontbench; upgrade to read it")


def make_unknown_name_error(category: str, name: str, choices: Collection[str]) -> UserError:
    matches = get_close_matches(name, choices, n=1, cutoff=0.75)
    hint = f"did you mean {matches[0]}?" if matches else f"choose from: {', '.join(choices)}"
    return UserError(f"unknown {category} {name!r}; {hint}")


def get_first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def format_truncated_list(items: Iterable[str], limit: int = 8) -> str:
    """A list short enough for a one-line message."""
    names = list(items)
    suffix = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + suffix


def is_out_of_memory(error: BaseException) -> bool:
    """PyTorch's allocators raise a RuntimeError, each with a different message."""
    messages = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and any(message in str(error) for message in messages)
    )


@contextmanager
def translate_out_of_memory(remedy: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise FontbenchError(f"out of memory; {remedy}") from None
        raise


def describe_error(error: Exception) -> str:
    """One line for any error."""
    if isinstance(error, FontbenchError):
        return " ".join(str(error).splitlines())
    if isinstance(error, OSError) and error.strerror:
        remedy = "; free some space and run again" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        return f"{error.filename or 'cannot read or write a file'}: {error.strerror}{remedy}"
    return f"{type(error).__name__}: {get_first_line(error)}"


def describe_plugin_error(error: Exception, modules: Iterable[str]) -> str:
    """One line, with the file and line at which the error last passed through the packages of `modules`."""
    if isinstance(error, FontbenchError):  # raised on purpose, with its remedy
        return describe_error(error)
    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg}, at {error.filename}:{error.lineno}"
    packages = {module.partition(".")[0] for module in modules}
    locations = [
        f", at {frame.f_code.co_filename}:{line}"
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] in packages
    ]
    return describe_error(error) + "".join(locations[-1:])
