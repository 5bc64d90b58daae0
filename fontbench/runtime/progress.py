"""A progress bar with the remaining time on a terminal, and a periodic log line elsewhere."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from fontbench.runtime import distributed

log = logging.getLogger(__name__)
LOG_INTERVAL_SECONDS = 30


@cache
def _get_console() -> Console:
    """rich nests two bars only if they share a console."""
    return Console(stderr=True)


@contextmanager
def track_progress(title: str, total: int, completed: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount of work finished."""
    console = _get_console()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(
        *columns,
        TimeRemainingColumn(),
        "left",
        console=console,
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=600,  # one update can take minutes, as fine-tuning on a font does
        redirect_stdout=False,
        disable=not (console.is_terminal and distributed.is_main_process()),
    )
    task = bar.add_task(title, total=total, completed=completed)
    last_log_time = time.monotonic()

    def advance(amount: int) -> None:
        nonlocal last_log_time
        bar.advance(task, amount)
        if time.monotonic() - last_log_time >= LOG_INTERVAL_SECONDS:
            last_log_time, state = time.monotonic(), bar.tasks[0]
            level = logging.DEBUG if console.is_terminal else logging.INFO
            seconds = state.time_remaining  # None before the second update
            suffix = "" if seconds is None else f", {timedelta(seconds=round(seconds))} left"
            log.log(level, "%s: %d/%d%s", title, state.completed, total, suffix)

    with bar:
        yield advance
