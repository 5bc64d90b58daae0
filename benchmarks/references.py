"""Plots a run's quality against its number of references, beside the nearest training face.

python benchmarks/references.py RUN OUT.png
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from fontbench.cli import main as run_cli
from fontbench.results.result import find_results, read_result

COUNTS = (1, 10, 30, 100)


def main(run, output_path):
    run = Path(run)
    for count in COUNTS[:-1]:
        if not read_result(run / f"test-references-{count}"):
            assert run_cli(["evaluate", f"run={run}", f"references={count}", "metrics=l1,lpips"]) == 0
    results = [*find_results(run).values(), *find_results(run.parent / "controls").values()]
    figure = Figure((8, 3), 110, layout="constrained")
    for axes, metric in zip(figure.subplots(1, 2), ("l1", "lpips"), strict=True):
        for model, colour in ((read_result(run).method_info.model, "#b3372b"), ("nearest", "#8c867c")):
            by_reference_count = {
                result.protocol.references: result.metrics[metric]
                for result in results
                if result.method_info.model == model and result.protocol.faces == "test"
            }
            scores = [by_reference_count[count].splits["UFUC"] for count in COUNTS]
            print(model, metric, *(f"{score.mean:.3f}" for score in scores))
            axes.plot(COUNTS, [score.mean for score in scores], "o-", color=colour, label=model)
            axes.fill_between(
                COUNTS,
                [score.low for score in scores],
                [score.high for score in scores],
                color=colour,
                alpha=0.12,
                linewidth=0,
            )
        axes.set(xscale="log", xlabel="References", ylabel=f"{by_reference_count[1].label} (lower is better)")
        axes.set_xticks(COUNTS, map(str, COUNTS))
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(output_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
