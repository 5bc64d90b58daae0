"""Wall time of `--help` and `list`, including interpreter start-up: the median of nine runs."""

import json
import statistics
import subprocess
import sys
import timeit
from functools import partial

if __name__ == "__main__":
    for argument in ("--help", "list"):
        call = partial(
            subprocess.run, [sys.executable, "-m", "fontbench", argument], check=True, capture_output=True
        )
        seconds = statistics.median(timeit.repeat(call, number=1, repeat=9))
        print(json.dumps({"command": argument, "seconds": round(seconds, 3)}))
