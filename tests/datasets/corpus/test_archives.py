import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from fontbench.errors import UserError
from fontbench_datasets.corpus.archives import fetch_archive


def test_a_package_client_gets_the_name_and_version(corpus, monkeypatch):
    archive = corpus[0].archive
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    with pytest.raises(UserError, match=r"needs apt-get, which is not installed.*data\.mirror="):
        fetch_archive(archive, [])
    script = (
        f'#!/bin/sh\n[ "$*" = "download fonts-a=1:2" ] && /bin/cp "{Path.cwd()}/mirror/{archive.path}" .\n'
    )
    Path("bin/apt-get").write_text(script)
    Path("bin/apt-get").chmod(0o755)
    assert fetch_archive(archive, []).read_bytes() == Path("mirror", archive.path).read_bytes()


def test_sigterm_during_a_download_kills_the_client_and_removes_its_files(corpus, monkeypatch):
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    pid_path = Path("client.pid").absolute()
    commands = [
        f'echo $$ > "{pid_path}"',
        ": > incomplete",
        "/bin/sleep 0.2",
        "kill $PPID",
        "exec /bin/sleep 30",
    ]
    Path("bin/apt-get").write_text("\n".join(["#!/bin/sh", *commands]))
    Path("bin/apt-get").chmod(0o755)
    with pytest.raises(KeyboardInterrupt):
        fetch_archive(corpus[0].archive, [])
    with suppress(ChildProcessError):  # `subprocess` may have reaped it
        assert os.waitpid(int(pid_path.read_text()), 0)[1] == signal.SIGKILL
    assert not list(Path("cache").rglob("incomplete"))
