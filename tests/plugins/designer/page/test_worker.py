import time

import pytest

from fontbench.errors import UserError
from fontbench_designer.page.worker import Worker


def wait_until_idle(worker, timeout_seconds=30):
    deadline = time.monotonic() + timeout_seconds
    while worker.is_busy:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_one_job_runs_at_a_time_until_it_is_cancelled():
    worker = Worker()

    def run_forever():
        while True:
            worker.report_progress("Working", 0.5)
            time.sleep(0.01)

    worker.start_job(run_forever)
    with pytest.raises(UserError, match="still running"):
        worker.start_job(run_forever)
    worker.cancel_job()
    wait_until_idle(worker)
    assert not worker.error


def test_an_error_is_kept_until_the_next_job():
    def fail():
        raise UserError("no glyphs")

    worker = Worker()
    for job, expected in ((fail, "no glyphs"), (lambda: None, "")):
        worker.start_job(job)
        wait_until_idle(worker)
        assert worker.error == expected
