"""Runs one job at a time in a thread, so that a job outlives reruns and reloads of the page."""

import logging
from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Lock, Thread

from fontbench.errors import FontbenchError, UserError, describe_error

log = logging.getLogger(__name__)


class Worker:
    def __init__(self) -> None:
        self._lock, self._is_cancelled = Lock(), False
        self.progress = "", 0.0  # a description, and the finished fraction
        self.error = ""  # of the last job

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def start_job(self, job: Callable[[], None]) -> None:
        if not self._lock.acquire(blocking=False):
            raise UserError("the previous step is still running; wait for it, or cancel it")
        self._is_cancelled, self.progress, self.error = False, ("Starting", 0), ""
        Thread(target=self._run_job, args=[job], daemon=True).start()

    def cancel_job(self) -> None:
        self._is_cancelled = True

    def report_progress(self, description: str, fraction: float) -> None:
        """For the job to call. It is where a cancelled job ends."""
        if self._is_cancelled:
            raise CancelledError
        self.progress = description, fraction

    def _run_job(self, job: Callable[[], None]) -> None:
        try:
            job()
        except CancelledError:
            pass
        except Exception as error:
            self.error = describe_error(error)
            if not isinstance(error, FontbenchError):
                log.exception("a job of the page failed")
        finally:
            self._lock.release()
