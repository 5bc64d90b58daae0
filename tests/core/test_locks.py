import errno
import fcntl
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fontbench import files
from fontbench.errors import UserError
from fontbench.files import lock_directory

LEASE_SECONDS = 0.6
DIES_ON_ANOTHER_HOST = """
import errno, fcntl, os, pathlib, socket, sys

def fail(*_):
    raise OSError(errno.ENOSYS, "no flock")

fcntl.flock, socket.gethostname = fail, lambda: "another-host"
from fontbench import files

files.LEASE_SECONDS = float(sys.argv[1])
with files.lock_directory(pathlib.Path("run"), wait=False):
    os._exit(0)
"""


@pytest.fixture
def disable_flock(monkeypatch):
    def disable(error_number=errno.ENOSYS):
        def fail(*_):
            raise OSError(error_number, os.strerror(error_number))

        monkeypatch.setattr(fcntl, "flock", fail)
        monkeypatch.setattr(files, "LEASE_SECONDS", LEASE_SECONDS)

    return disable


def acquire_and_release(wait=False):
    with lock_directory(Path("run"), wait=wait):
        return True


@pytest.mark.parametrize("flock_error", [None, errno.ENOSYS, errno.ENOLCK])
def test_a_live_holder_excludes_others_until_it_releases(disable_flock, flock_error):
    if flock_error:
        disable_flock(flock_error)
    with ThreadPoolExecutor() as executor:
        with lock_directory(Path("run"), wait=False):
            waiting = executor.submit(acquire_and_release, wait=True)
            with pytest.raises(UserError, match="in use by another fontbench"):
                executor.submit(acquire_and_release).result()
            assert not waiting.done()
        assert waiting.result()


def test_a_lock_left_by_another_host_expires(disable_flock):
    subprocess.run([sys.executable, "-c", DIES_ON_ANOTHER_HOST, str(LEASE_SECONDS)], check=True)
    assert any("another-host" in path.read_text() for path in Path("run").iterdir())
    disable_flock()
    assert acquire_and_release()


def test_a_holder_that_loses_its_lease_stops(disable_flock):
    disable_flock()
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt), lock_directory(Path("run"), wait=False):
            Path("run/.lease").unlink()
            for _ in range(200):
                time.sleep(0.05)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
