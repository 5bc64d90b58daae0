"""CPU seconds of `fontbench report` on many runs, as a whole process.

python benchmarks/reports.py [RUNS]. All results in it are synthetic and temporary.
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from fontbench.files import write_record
from fontbench.results.glyph_scores import write_glyph_scores
from fontbench.results.result import RESULT, find_results
from fontbench.results.score_matrices import KEY_COLUMNS, add_statistics

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.synthetic_results import write_synthetic_results

CHARACTER_COUNT = 50


def write_runs(root, run_count):
    write_synthetic_results(root, run_count)
    rng = np.random.default_rng(0)
    for directory, result in find_results(root).items():
        splits = next(iter(result.metrics.values())).splits
        keys = [(font, split) for split, scores in splits.items() for font in scores.faces]
        rows = [(*key, chr(0x4E00 + index), index) for key, index in product(keys, range(CHARACTER_COUNT))]
        table = pd.DataFrame(rows, columns=KEY_COLUMNS)
        for name, measurement in result.metrics.items():
            noise = rng.normal(0, 0.02, (len(keys), CHARACTER_COUNT))
            means = np.array([[measurement.splits[split].faces[font]] for font, split in keys])
            table[name] = (means + noise - noise.mean(1, keepdims=True)).ravel()
        write_glyph_scores(directory, table)
        write_record(directory / RESULT, add_statistics(directory, result))


def measure_report(root, option):
    command = [sys.executable, "-m", "fontbench", "report", f"results={root}", option]
    start = os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def main(run_count=500):
    with TemporaryDirectory() as directory:
        write_runs(Path(directory), run_count)
        for option in ("format=table", "by=complexity", "by=font"):
            print(f"{run_count} runs, {option}: {measure_report(directory, option):.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
