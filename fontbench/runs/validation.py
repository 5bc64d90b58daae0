"""Scores the EMA weights on a few glyphs of the validation faces, during training."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.generation import generate_tasks
from fontbench.methods import Generator
from fontbench.runtime.progress import track_progress
from fontbench.scoring.evaluator import MetricRunner
from fontbench.scoring.sample_grid import render_sample_grid, select_grid_tasks

REFERENCE_COUNT = 24  # adapting to all of them can take longer than the training between two validations
PERCEPTUAL_METRIC = "lpips"  # beside L1, which improves with blur


def validate_generator(
    factory: GeneratorFactory, metric_runners: Sequence[MetricRunner], ema_model: Generator[Any]
) -> tuple[Image.Image, dict[str, float]]:
    """A sample grid, and each metric's mean over the faces."""
    generator = factory.build_for_inference()  # the training context lacks the unseen characters
    generator.load_state_dict(ema_model.state_dict())
    benchmark = factory.benchmark
    tasks = select_grid_tasks(benchmark, benchmark.get_tasks("validation"))
    limited = benchmark.with_references(min(REFERENCE_COUNT, benchmark.protocol.references))
    predictions = []
    with track_progress("Validating (faces)", len(tasks)) as advance:  # minutes, with test-time tuning
        for prediction in generate_tasks(generator, limited, tasks, factory.hardware):
            predictions.append(prediction)
            advance(1)
    face_scores: dict[str, list[float]] = defaultdict(list)
    for task, pixels in predictions:
        truth = benchmark.read_truth(task)
        face_scores["l1"].append(np.abs(pixels / 255 - truth / 255).mean())
        for runner in metric_runners:
            if runner.entry.name == PERCEPTUAL_METRIC:
                face_scores[runner.entry.name].append(
                    float(runner.compute_scores(task, truth, [pixels])[0].mean())
                )
    means = {name: float(np.mean(scores)) for name, scores in face_scores.items()}
    return render_sample_grid(benchmark, predictions), means
