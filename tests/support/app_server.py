"""The leaderboard server in a subprocess."""

import os
import re
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def fetch_status(url, **headers):
    """Ignores any configured proxy."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, headers=headers), timeout=60) as response:
            return response.status
    except urllib.error.HTTPError as error:
        with error:
            return error.code


class AppServer:
    """Runs `fontbench COMMAND`, or `streamlit run` on `streamlit_script`."""

    def __init__(self, *arguments, port=None, streamlit_script=None, command="leaderboard"):
        self.port = port or find_free_port()
        self.url = self.owner_url = f"http://127.0.0.1:{self.port}"
        command = ["fontbench", *command.split(), f"port={self.port}"]
        if streamlit_script:
            command = ["streamlit", "run", streamlit_script, f"--server.port={self.port}"]
        self.process = subprocess.Popen(
            [sys.executable, "-m", *map(str, command), *map(str, arguments)],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"XDG_STATE_HOME": os.environ.get("FONTBENCH_CACHE", "")},  # for the cookie key
        )
        try:
            if not streamlit_script:
                self.owner_url = re.search(r"http\S+", self.process.stdout.readline())[0]
            self._wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def _wait_until_ready(self, timeout_seconds=120):
        deadline = time.monotonic() + timeout_seconds
        while time.monotonic() < deadline:
            assert self.process.poll() is None, f"the server exited with status {self.process.returncode}"
            try:
                fetch_status(f"{self.url}/_stcore/health")
                return
            except OSError:
                time.sleep(0.1)
        raise TimeoutError(f"{self.url} did not respond within {timeout_seconds} s")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
