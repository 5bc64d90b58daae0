"""Writes a result directory: per-glyph scores, the sample grid and, last, `result.json`."""

import platform
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from fontbench import __version__
from fontbench.files import compute_file_digest, write_record
from fontbench.glyphs.grid import write_png
from fontbench.glyphs.skeleton import measure_stroke_length
from fontbench.protocol.benchmark import Benchmark, Task
from fontbench.results.formats import escape_spreadsheet_text
from fontbench.results.glyph_archive import GLYPHS, read_glyphs
from fontbench.results.glyph_scores import read_verified_glyph_scores, write_glyph_scores
from fontbench.results.result import (
    RESULT,
    SAMPLE_GRID,
    Measurement,
    MethodInfo,
    MetricVersion,
    ProtocolSummary,
    Result,
    Scores,
)
from fontbench.results.score_matrices import add_statistics
from fontbench.runs.planning import read_cached_result
from fontbench.scoring.evaluator import MetricRunner, MetricScores
from fontbench.scoring.sample_grid import render_sample_grid, select_grid_tasks

LIBRARIES = (
    "torch",
    "numpy",
    "pillow",
    "scikit-image",
    "onnxruntime",
    "scipy",
    "opencv-python-headless",
)


class ResultWriter:
    def __init__(
        self,
        benchmark: Benchmark,
        tasks: Sequence[Task],
        faces: str,
        metric_versions: Mapping[str, MetricVersion],
    ) -> None:
        self.benchmark, self.tasks, self.faces, self.metric_versions = (
            benchmark,
            tasks,
            faces,
            metric_versions,
        )

    def write(
        self,
        directory: Path,
        method_info: MethodInfo,
        runners: Sequence[MetricRunner],
        scores: Mapping[str, MetricScores],
    ) -> Result:
        """If the directory has a result for the same glyphs, its other metrics are kept."""
        cached, table = read_cached_result(directory), self._pair_table.copy()
        metrics = dict(cached.metrics) if cached else {}
        if cached and (kept_names := metrics.keys() - scores.keys()):
            table = read_verified_glyph_scores(directory, cached, kept_names)
        for runner in runners:
            metric_scores = scores[runner.entry.name]
            metrics[runner.entry.name] = self._build_measurement(runner, metric_scores)
            if metric_scores.glyphs:
                table[runner.entry.name] = np.concatenate(metric_scores.glyphs)
        write_glyph_scores(
            directory, table[[*self._pair_table, *(name for name in metrics if name in table)]]
        )
        self._write_sample_grid(directory)
        result = Result(
            method_info=method_info,
            protocol=self._summarize_protocol(),
            metrics=metrics,
            glyphs_sha256=compute_file_digest(directory / GLYPHS),
            environment=_describe_environment(),
        )
        result = add_statistics(directory, result)
        write_record(directory / RESULT, result)
        return result

    @cached_property
    def _pair_table(self) -> pd.DataFrame:
        characters = "".join(self.benchmark.protocol.scored.values())
        lengths = {c: measure_stroke_length(self.benchmark.content.read(c)[0]) for c in characters}
        rows = [
            (escape_spreadsheet_text(task.face), task.split, escape_spreadsheet_text(c), lengths[c])
            for task in self.tasks
            for c in task.characters
        ]
        return pd.DataFrame(rows, columns=["font", "split", "character", "complexity"])

    def _write_sample_grid(self, directory: Path) -> None:
        tasks_by_key = {(task.face, task.split): task for task in self.tasks}
        predictions = []
        for grid_task in select_grid_tasks(self.benchmark, self.tasks):
            task = tasks_by_key[grid_task.face, grid_task.split]
            indices = [task.characters.index(character) for character in grid_task.characters]
            predictions.append((grid_task, read_glyphs(directory / GLYPHS, task)[indices]))
        write_png(directory / SAMPLE_GRID, render_sample_grid(self.benchmark, predictions))

    def _build_measurement(self, runner: MetricRunner, scores: MetricScores) -> Measurement:
        return Measurement(
            label=runner.entry.label,
            higher_is_better=runner.entry.higher_is_better,
            settings=dict(runner.metric.settings),
            splits={
                split: Scores(faces=faces, real=scores.real[split]) for split, faces in scores.faces.items()
            },
            note=runner.describe_unscored(scores),
            **self.metric_versions[runner.entry.name]._asdict(),
        )

    def _summarize_protocol(self) -> ProtocolSummary:
        protocol, faces = self.benchmark.protocol, self.benchmark.store.catalogue.faces
        scored_faces = {task.face for task in self.tasks}
        return ProtocolSummary(
            id=protocol.id,
            data=self.benchmark.store.catalogue.name,
            faces="validation" if self.faces == "validation" else "test",
            size=protocol.size,
            content=self.benchmark.content.name,
            references=protocol.references,
            pairs={
                split: sum(len(task.characters) for task in self.tasks if task.split == split)
                for split in protocol.scored
            },
            lineages={face.name: face.lineage or face.name for face in faces if face.name in scored_faces},
        )


def _describe_environment() -> dict[str, str]:
    environment = {"fontbench": __version__, "python": platform.python_version(), "system": platform.system()}
    return environment | {name: version(name) for name in LIBRARIES}
