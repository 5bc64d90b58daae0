"""Rebuilds the bundled files: the source skeletons from the corpus, and the weights from a training run.

python -m fontbench_redraw.rebuild [skeletons] [weights]
"""

import sys

from fontbench.config.compose import compose_config
from fontbench.config.schema import Settings
from fontbench.runs.data import open_benchmark
from fontbench.runs.directory import get_run_directory
from fontbench.runs.export import export_weights
from fontbench.runs.pipeline import run
from fontbench_datasets.skeletons.rebuild import rebuild_skeletons
from fontbench_redraw import WEIGHTS_DIRECTORY

TRAINING_OPTIONS = {
    "model": "redraw",
    "preset": "standard",
    "data": "open",
    "trainer.images": 40_000,
    "trainer.batch": 8,
    "trainer.previews": 0,
    "metrics": "none",
}


def rebuild_weights() -> None:
    settings = compose_config(Settings, TRAINING_OPTIONS)
    run(settings)
    export_weights(get_run_directory(settings, open_benchmark(settings).protocol), WEIGHTS_DIRECTORY)


if __name__ == "__main__":
    steps = {"skeletons": rebuild_skeletons, "weights": rebuild_weights}
    names = sys.argv[1:] or list(steps)
    if unknown_names := [name for name in names if name not in steps]:
        sys.exit(f"error: unknown step {unknown_names[0]!r}; choose from: {', '.join(steps)}")
    for name in names:
        steps[name]()
