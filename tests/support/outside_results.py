"""Results of outside methods, which need no training."""

from pathlib import Path

import numpy as np
from PIL import Image

from fontbench.cli import main

DECLARATIONS = ["shots=3", "test_time_tuning=false", "reads_training_faces=false", "outside_data=none"]


def score_shifted_truth(directory, options, names):
    """Method `index` is the ground truth, shifted by `index + 1` pixels. Returns each result's directory."""
    predictions, results = directory / "kit" / "truth", directory / "runs"
    assert main(["data", "export", f"out={predictions.parent}", "truth=true", *options]) == 0
    for name in names:
        for path in predictions.rglob("*.png"):
            with Image.open(path) as image:
                shifted = np.roll(image, 1, 0)
            Image.fromarray(shifted).save(path)
        arguments = [f"predictions={predictions}", f"name={name}", f"results={results}", "parameters=7"]
        assert main(["score", *arguments, *DECLARATIONS, *options]) == 0
    return [next(Path(results).glob(f"outside-{name}-*")) for name in names]
