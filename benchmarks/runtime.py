"""Each method's size, and its speed in training and generation.

python benchmarks/runtime.py [key=value ...], with any option of `fontbench bench`, such as preset=paper.
"""

import sys

from fontbench.commands.bench import BenchConfig, measure
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench_leaderboard.reference.reproduce import MODELS

JOBS = (*MODELS, "fgtr model.agm=false only=generate", "dmfont data=hangul data.size=64")


def format_row(job, arguments):
    options = parse_overrides([*f"model={job}".split(), *arguments])
    measured = measure(compose_config(BenchConfig, options), uses_own_data="data" in options)
    rates = (measured[key] for key in ("train_images_per_s", "generate_glyphs_per_s"))
    cells = [
        f"{measured['parameters'] / 1e6:.1f} M",
        *("" if rate is None else f"{rate:.1f}" for rate in rates),
    ]
    return f"| `{job.removesuffix(' only=generate')}` | {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| `model=` | Parameters | Training images/s | Glyphs/s |\n|---|---|---|---|")
    for job in JOBS:
        print(format_row(job, sys.argv[1:]), flush=True)
