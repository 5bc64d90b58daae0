"""Samples a study's trials from a table's rows, and encodes their images."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from math import ceil, isnan
from typing import NamedTuple

import numpy as np

from fontbench.errors import UserError
from fontbench.glyphs.grid import encode_png
from fontbench.glyphs.store import Pixels
from fontbench.protocol.benchmark import Task
from fontbench.results.comparison_figure import GlyphKey
from fontbench.results.glyph_archive import read_result_glyphs
from fontbench.results.ground_truth import GroundTruthArchive
from fontbench.results.table import Row
from fontbench_leaderboard.board.collection import get_first_run
from fontbench_leaderboard.board.gallery import read_task_scores
from fontbench_leaderboard.board.tiers import format_full_label
from fontbench_leaderboard.study.corruption import corrupt_glyph
from fontbench_leaderboard.study.design import STUDY_TASKS, StudyDesign, StudyMethod, StudyTask, Trial

REFERENCES_PER_TRIAL = 6
TRIALS_PER_ATTENTION_CHECK, MIN_ATTENTION_CHECKS = 10, 3


class _TrialSpec(NamedTuple):
    study_task: StudyTask
    is_attention_check: bool
    order: list[int]


class StudyBuilder:
    """The order of the calls to `rng` is part of the stored format: it determines the design of a seed."""

    def __init__(self, rows: Sequence[Row], ground_truth: GroundTruthArchive, split: str, seed: int) -> None:
        self.rows, self.ground_truth, self.split, self.seed = rows, ground_truth, split, seed
        self.rng = np.random.default_rng(seed)
        self.row_scores = [read_task_scores(row, ground_truth.get_tasks(split)) for row in rows]
        self.images: list[bytes] = []

    def build_design(self, trial_counts: dict[StudyTask, int]) -> StudyDesign:
        specs = [
            _TrialSpec(study_task, is_attention_check, order)
            for study_task in STUDY_TASKS
            for is_attention_check, count in (
                (False, trial_counts[study_task]),
                (True, _count_attention_checks(trial_counts[study_task])),
            )
            for order in self._sample_balanced_orders(count)
        ]
        keys = self._shuffle_glyphs()
        if len(keys) < len(specs):
            fits_one_trial = len(keys) > MIN_ATTENTION_CHECKS
            raise UserError(
                f"{len(specs)} trials, including attention checks, need {len(specs)} glyphs, but "
                f"{self.split} has {len(keys)}; "
                + ("choose fewer style and accuracy trials" if fits_one_trial else "score more characters")
            )
        specs_by_task: dict[Task, dict[int, _TrialSpec]] = defaultdict(dict)
        for spec, (task, index) in zip(specs, keys, strict=False):
            specs_by_task[task][index] = spec
        return StudyDesign(
            protocol=self.ground_truth.index.protocol,
            faces=self.ground_truth.index.faces,
            split=self.split,
            seed=self.seed,
            methods=[
                StudyMethod(format_full_label(row), get_first_run(row)[1].glyphs_sha256) for row in self.rows
            ],
            trials=[
                trial
                for task, task_specs in specs_by_task.items()
                for trial in self._build_trials(task, task_specs)
            ],
        )

    def _shuffle_glyphs(self) -> list[GlyphKey]:
        """Every scored glyph in random order, round-robin over the fonts."""
        tasks = self.ground_truth.get_tasks(self.split)
        keys_by_font = [
            [(task, int(index)) for index in self.rng.permutation(len(task.characters))]
            for task in (tasks[task_index] for task_index in self.rng.permutation(len(tasks)))
        ]
        return list(filter(None, chain.from_iterable(zip_longest(*keys_by_font))))

    def _sample_balanced_orders(self, count: int) -> list[list[int]]:
        """Rows of random Latin squares, so that positions are balanced within one rater's trials too."""
        size = len(self.rows)
        squares = [
            self.rng.permutation(size)[(np.arange(size)[:, None] + self.rng.permutation(size)) % size]
            for _ in range(ceil(count / size))
        ]
        return [row.tolist() for square in squares for row in square][:count]

    def _build_trials(self, task: Task, specs: dict[int, _TrialSpec]) -> Iterator[Trial]:
        """`specs` is keyed by index into `task.characters`."""
        directories = [get_first_run(row)[0] for row in self.rows]
        predictions = np.stack([read_result_glyphs(path, task)[list(specs)] for path in directories], 1)
        truth, content = self.ground_truth.read_truth(task), self.ground_truth.read_content(task)
        references, task_scores = self.ground_truth.read_references(task.face), self._get_metric_scores(task)
        for (index, spec), glyphs in zip(specs.items(), predictions, strict=True):
            if spec.is_attention_check:
                options, correct_options = self._build_attention_check(spec.study_task, truth[index])
                metric_scores = {}
            else:
                options, correct_options = list(glyphs), None
                metric_scores = {
                    label: [None if isnan(scores[index]) else scores[index] for scores in method_scores]
                    for label, method_scores in task_scores.items()
                }
            reference_count = REFERENCES_PER_TRIAL if spec.study_task == "style" else 0
            yield Trial(
                task=spec.study_task,
                font=task.face,
                character=task.characters[index],
                content=self._add_image(content[index]),
                references=list(map(self._add_image, self.rng.permutation(references)[:reference_count])),
                options=list(map(self._add_image, options)),
                order=spec.order,
                correct_options=correct_options,
                metric_scores=metric_scores,
            )

    def _get_metric_scores(self, task: Task) -> dict[str, list[list[float]]]:
        """Metric label -> method -> glyph, for the metrics that every method has. Higher is better."""
        metric_scores = defaultdict(list)
        for row, scores_by_task in zip(self.rows, self.row_scores, strict=True):
            scores = scores_by_task[task]
            for name, measurement in get_first_run(row)[1].metrics.items():
                if name in scores:
                    sign = 1 if measurement.higher_is_better else -1
                    metric_scores[measurement.label].append((scores[name] * sign).tolist())
        return {label: values for label, values in metric_scores.items() if len(values) == len(self.rows)}

    def _build_attention_check(self, study_task: StudyTask, truth: Pixels) -> tuple[list[Pixels], list[int]]:
        """For style, one real glyph among corrupted ones. For accuracy, a third of them are corrupted."""
        size, is_style = len(self.rows), study_task == "style"
        correct_options = sorted(self.rng.permutation(size)[: 1 if is_style else ceil(size / 3)].tolist())
        options = [
            truth if (option in correct_options) == is_style else corrupt_glyph(truth, self.rng)
            for option in range(size)
        ]
        return options, correct_options

    def _add_image(self, glyph: Pixels) -> int:
        self.images.append(encode_png(glyph))
        return len(self.images) - 1


def _count_attention_checks(trial_count: int) -> int:
    return max(MIN_ATTENTION_CHECKS, trial_count // TRIALS_PER_ATTENTION_CHECK) if trial_count else 0
