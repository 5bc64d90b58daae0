"""Lets a step finish, and its state be saved, when the user or a scheduler asks the run to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def defer_stop_signals() -> Iterator[threading.Event]:
    """An event that the first SIGINT or SIGTERM sets. A second signal acts at once."""
    stop_requested = threading.Event()
    is_main_thread = threading.current_thread() is threading.main_thread()
    defaults = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    # A signal with another handler keeps it: submitit needs SIGTERM to detect pre-emption.
    replaced = {
        signum: handler
        for signum, handler in defaults.items()
        if is_main_thread and signal.getsignal(signum) == handler
    }

    def restore_handlers() -> None:
        for signum, handler in replaced.items():
            signal.signal(signum, handler)

    def request_stop(*_: object) -> None:
        stop_requested.set()
        restore_handlers()

    for signum in replaced:
        signal.signal(signum, request_stop)
    try:
        yield stop_requested
    finally:
        restore_handlers()
