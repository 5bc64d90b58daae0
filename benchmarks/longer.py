"""Plots FSFont's validation scores against the number of training images, from the bundled results.

python benchmarks/longer.py OUT.png
"""

import sys

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from fontbench.results.result import find_results
from fontbench_leaderboard.board.collection import BUNDLED_RESULTS
from fontbench_leaderboard.board.curves import read_run_curves

CURVES = {"validation/l1": "L1", "validation/lpips": "LPIPS"}
COLOURS = {"short": "#b3372b", "published": "#2b5fb3"}


def read_longer_curves():
    """The curves of each (recipe, revision) with a bundled longer run."""
    return {
        (result.method_info.recipe, result.method_info.recipe_revision): read_run_curves(directory)
        for directory, result in find_results(BUNDLED_RESULTS).items()
        if any(change.startswith("trainer.images=") for change in result.method_info.changes)
    }


def main(output_path):
    curves_by_recipe, figure = read_longer_curves(), Figure((8, 3), 110, layout="constrained")
    for axes, (curve, label) in zip(figure.subplots(1, len(CURVES)), CURVES.items(), strict=True):
        for (recipe, revision), points in curves_by_recipe.items():
            curve_points = points[points["curve"] == curve]
            print(
                recipe, label, *(f"{point.images}:{point.value:.3f}" for point in curve_points.itertuples())
            )
            axes.plot(
                curve_points["images"],
                curve_points["value"],
                ".-",
                color=COLOURS[recipe],
                label=f"{recipe} recipe, revision {revision}",
            )
        axes.set(xlabel="Images seen", ylabel=f"Validation {label} (lower is better)", xlim=(0, None))
        axes.locator_params("x", nbins=4, steps=[1, 2, 4, 5, 10])
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(output_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
