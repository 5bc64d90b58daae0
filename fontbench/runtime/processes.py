"""Keeps child processes from outliving the command that started them."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

PARENT_POLL_SECONDS = 0.2


def exit_with_parent(parent_pid: int) -> None:
    """Call in a worker. It then exits when `parent_pid` dies, even of SIGKILL."""

    def watch_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(PARENT_POLL_SECONDS)
        os._exit(1)

    if os.name == "posix":  # Windows does not reparent orphans, and its launchers stand in between
        threading.Thread(target=watch_parent, daemon=True).start()


@contextmanager
def interrupt_on_sigterm() -> Iterator[None]:
    """SIGTERM raises KeyboardInterrupt, on which joblib and `subprocess.run` kill their children."""
    # Another handler stays in place: submitit needs SIGTERM to detect pre-emption.
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
