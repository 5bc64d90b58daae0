import signal
import subprocess
import sys
from functools import partial

import pytest

from fontbench.runtime.parallel import run_jobs

PARENT = """
import os, sys, time
from fontbench.runtime.parallel import run_jobs

def sleep():
    os.write(1, b"started\\n")
    time.sleep(60)

try:
    run_jobs([sleep] * 4, 2, print)
except KeyboardInterrupt:
    sys.exit(130)
"""


def test_results_keep_their_order_and_the_sigterm_handler_is_restored():
    handler, reported = signal.getsignal(signal.SIGTERM), []
    assert run_jobs([partial(pow, 2, power) for power in range(3)], 1, reported.append) == [1, 2, 4]
    assert reported == [1, 2, 4]
    assert signal.getsignal(signal.SIGTERM) == handler


@pytest.mark.parametrize(
    ("signal_number", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
@pytest.mark.slow
def test_workers_end_with_their_parent(signal_number, status):
    parent = subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE, text=True)
    assert [parent.stdout.readline() for _ in range(2)] == ["started\n"] * 2
    parent.send_signal(signal_number)
    parent.communicate(timeout=20)  # the pipe stays open for as long as a worker lives
    assert parent.returncode == status
