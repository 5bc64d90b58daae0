"""The one evaluator: scores saved 8-bit glyphs, whichever program made them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from fontbench.errors import FontbenchError, UserError
from fontbench.glyphs.store import Pixels
from fontbench.glyphs.tensors import to_tensor
from fontbench.inference.generation import load_references
from fontbench.plugins import MetricEntry
from fontbench.protocol.benchmark import Benchmark, Task
from fontbench.protocol.definition import Split
from fontbench.results.glyph_archive import read_glyphs
from fontbench.runtime import distributed
from fontbench.runtime.progress import track_progress
from fontbench.scoring.metric import Case, FontMetric, Metric, Values

BATCH_SIZE = 64


@dataclass
class MetricScores:
    """One metric's scores for one method."""

    glyphs: list[Values] = field(default_factory=list)  # per task; empty for a font metric
    faces: dict[Split, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    real: dict[Split, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    unscored: str = ""  # the character of each glyph that has no score

    def extend(self, other: MetricScores) -> None:
        self.glyphs += other.glyphs
        self.unscored += other.unscored
        for target, source in ((self.faces, other.faces), (self.real, other.real)):
            for split, means in source.items():
                target[split] |= means


@dataclass(frozen=True)
class MetricRunner:
    entry: MetricEntry
    metric: Metric

    @classmethod
    def load(cls, entry: MetricEntry, config: object, size: int, device: torch.device) -> MetricRunner:
        metric_class = entry.load()
        if size < metric_class.smallest_size:
            raise UserError(
                f"{entry.label} is unavailable at {size} px, as it needs {metric_class.smallest_size}; "
                "raise data.size or choose others, as in metrics=l1,rmse"
            )
        return cls(entry, metric_class(config, device))

    def score_task(
        self, task: Task, truth: Pixels, predictions: Sequence[Pixels], outputs: Sequence[MetricScores]
    ) -> None:
        needs_ground_truth = self.entry.rates_real_glyphs or isinstance(self.metric, FontMetric)
        scores = self.compute_scores(
            task, truth, [*predictions, truth] if needs_ground_truth else predictions
        )
        for output, values in zip(outputs, scores, strict=False):
            if isinstance(self.metric, FontMetric):
                mean = self.metric.compare(values, scores[-1])
                output.unscored += task.characters if np.isnan(mean) else ""
            else:
                output.glyphs.append(values)
                mean = _compute_mean(values)
                output.unscored += "".join(compress(task.characters, np.isnan(values)))
            if np.isfinite(mean):
                output.faces[task.split][task.face] = mean
                if self.entry.rates_real_glyphs:
                    output.real[task.split][task.face] = _compute_mean(scores[-1])

    def describe_unscored(self, scores: MetricScores) -> str:
        """A note on the glyphs that have no score; empty if all have one."""
        if not scores.unscored:
            return ""
        extent = f"leaves out {len(scores.unscored):,} of the glyphs" if scores.faces else "not available"
        return f"{extent}: {self.metric.explain_unscored(scores.unscored)}"

    @torch.no_grad()
    def compute_scores(self, task: Task, truth: Pixels, predictions: Sequence[Pixels]) -> list[Values]:
        # Filled in place: small arrays kept between the batches' large ones would fragment the heap.
        outputs: list[Values] = []
        for start in range(0, len(truth), BATCH_SIZE):
            rows = slice(start, start + BATCH_SIZE)
            case = Case(task.face, task.characters[rows], to_tensor(truth[rows]))
            scores = self.metric.score_all([to_tensor(pixels[rows]) for pixels in predictions], case)
            if any(np.shape(values)[:1] != (len(case.characters),) for values in scores):
                raise FontbenchError(f"metric {self.entry.name} must return one value per glyph")
            outputs = outputs or [np.empty((len(truth), *np.shape(values)[1:])) for values in scores]
            for output, values in zip(outputs, scores, strict=True):
                output[rows] = values
        return outputs


def _compute_mean(values: Values) -> float:
    valid = values[~np.isnan(values)]
    return float(valid.mean()) if len(valid) else np.nan


def score_archives(
    benchmark: Benchmark, tasks: Sequence[Task], runners_by_path: Mapping[Path, Sequence[MetricRunner]]
) -> dict[Path, dict[str, MetricScores]]:
    """Scores each glyph archive with its metrics, in one pass so that work on the ground truth is shared."""
    scores = {
        path: {runner.entry.name: MetricScores() for runner in runners}
        for path, runners in runners_by_path.items()
    }
    runners_by_name = {
        runner.entry.name: runner for runners in runners_by_path.values() for runner in runners
    }
    if not runners_by_name:
        return scores
    with track_progress("Scoring (pairs)", sum(len(task.characters) for task in tasks)) as advance:
        references = {
            face: load_references(benchmark, face) for face in dict.fromkeys(task.face for task in tasks)
        }
        with torch.no_grad():
            for runner in runners_by_name.values():
                runner.metric.prepare(references)

        def score_task(task: Task) -> dict[tuple[Path, str], MetricScores]:
            truth = benchmark.read_truth(task)
            predictions = {path: read_glyphs(path, task) for path in runners_by_path if runners_by_path[path]}
            task_scores = {(path, name): MetricScores() for path in predictions for name in scores[path]}
            for name, runner in runners_by_name.items():
                paths = [path for path in predictions if name in scores[path]]
                runner.score_task(
                    task, truth, [predictions[p] for p in paths], [task_scores[p, name] for p in paths]
                )
            return task_scores

        for task, task_scores in zip(tasks, distributed.map_across_ranks(score_task, tasks), strict=True):
            for (path, name), metric_scores in task_scores.items():
                scores[path][name].extend(metric_scores)
            advance(len(task.characters))
    return scores
