"""A study's statistics, always recomputed from the raw votes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fontbench.results.statistics import Estimate, FloatArray
from fontbench_leaderboard.study.design import STUDY_TASKS, StudyDesign, StudyTask, Trial
from fontbench_leaderboard.study.intervals import VoteGrid
from fontbench_leaderboard.study.store import Vote

MAX_FAILED_CHECK_FRACTION = 0.25


@dataclass(frozen=True)
class TaskResult:
    """Excludes flagged raters. The lists and `winner_index` follow `StudyDesign.methods`."""

    rater_count: int
    vote_count: int
    proportions: list[Estimate]  # style: selected as closest; accuracy: not marked as defective
    ratings: list[Estimate] | None
    winner_index: int | None
    kappa: float | None
    metric_agreement: dict[str, Estimate]  # metric label -> proportion of pairs that it orders as raters did


@dataclass(frozen=True)
class RaterSummary:
    vote_count: int
    is_finished: bool
    check_count: int  # the attention checks that the rater has answered
    failed_check_count: int

    @property
    def is_flagged(self) -> bool:
        return self.failed_check_count > MAX_FAILED_CHECK_FRACTION * self.check_count


@dataclass(frozen=True)
class StudyResults:
    raters: dict[int, RaterSummary]
    flagged_raters: frozenset[int]
    task_results: dict[StudyTask, TaskResult]


def passes_attention_check(trial: Trial, selected_options: Sequence[int]) -> bool:
    """Tolerates some false positives, since a real glyph of a cursive face can look defective."""
    correct, selected = set(trial.correct_options or ()), set(selected_options)
    true_positive_rate = len(selected & correct) / len(correct)
    false_positive_rate = len(selected - correct) / (len(trial.options) - len(correct))
    return true_positive_rate - false_positive_rate >= 0.5


def summarise_raters(design: StudyDesign, votes: Sequence[Vote]) -> dict[int, RaterSummary]:
    """By rater id, for the raters with a vote."""
    vote_counts = Counter(vote.rater_id for vote in votes)
    checks = {index: trial for index, trial in enumerate(design.trials) if trial.is_attention_check}
    outcomes = Counter(
        (vote.rater_id, passes_attention_check(checks[vote.trial_index], vote.selected_options))
        for vote in votes
        if vote.trial_index in checks
    )
    return {
        rater_id: RaterSummary(
            vote_count=vote_count,
            is_finished=vote_count == len(design.trials),
            check_count=outcomes[rater_id, True] + outcomes[rater_id, False],
            failed_check_count=outcomes[rater_id, False],
        )
        for rater_id, vote_count in vote_counts.items()
    }


def analyse_votes(design: StudyDesign, votes: Sequence[Vote]) -> StudyResults:
    raters = summarise_raters(design, votes)
    flagged_raters = frozenset(rater_id for rater_id, rater in raters.items() if rater.is_flagged)
    votes_by_task: dict[StudyTask, list[Vote]] = {task: [] for task in STUDY_TASKS}
    for vote in votes:
        trial = design.trials[vote.trial_index]
        if vote.rater_id not in flagged_raters and not trial.is_attention_check:
            votes_by_task[trial.task].append(vote)
    return StudyResults(
        raters=raters,
        flagged_raters=flagged_raters,
        task_results={
            task: _analyse_task(design, task, task_votes)
            for task, task_votes in votes_by_task.items()
            if task_votes
        },
    )


def _sum_by_group(group_ids: Sequence[int], values: FloatArray) -> FloatArray:
    unique_ids, group_indices = np.unique(group_ids, return_inverse=True)
    sums = np.zeros((len(unique_ids), values.shape[1]))
    np.add.at(sums, group_indices, values)
    return sums


def _analyse_task(design: StudyDesign, task: StudyTask, votes: Sequence[Vote]) -> TaskResult:
    selected = np.zeros((len(votes), len(design.methods)))
    vote_indices = [index for index, vote in enumerate(votes) for _ in vote.selected_options]
    selected[vote_indices, [option for vote in votes for option in vote.selected_options]] = 1
    preferred = selected if task == "style" else 1 - selected
    rater_ids, trial_indices = [vote.rater_id for vote in votes], [vote.trial_index for vote in votes]
    grid = VoteGrid(rater_ids, trial_indices, [design.trials[index].font for index in trial_indices])
    # The last column counts votes.
    trial_sums = _sum_by_group(trial_indices, np.c_[preferred, np.ones(len(votes))])
    category_counts = trial_sums[:, :-1]
    if task == "accuracy":
        category_counts = np.stack([category_counts, trial_sums[:, -1:] - category_counts], 2).reshape(-1, 2)
    return TaskResult(
        rater_count=len(set(rater_ids)),
        vote_count=len(votes),
        proportions=grid.estimate_proportions(preferred),
        ratings=grid.estimate_luce_ratings(preferred) if task == "style" else None,
        winner_index=grid.find_winner(preferred),
        kappa=compute_fleiss_kappa(category_counts),
        metric_agreement=_estimate_metric_agreement(design, preferred, grid, trial_indices),
    )


def compute_fleiss_kappa(category_counts: FloatArray) -> float | None:
    """From `category_counts` [items, categories]. Items may have different vote totals."""
    category_counts = category_counts[category_counts.sum(1) > 1]
    if not len(category_counts):
        return None
    totals = category_counts.sum(1)
    observed = np.mean((category_counts * (category_counts - 1)).sum(1) / (totals * (totals - 1)))
    expected = np.square(category_counts.sum(0) / totals.sum()).sum()
    return float((observed - expected) / (1 - expected)) if expected < 1 else None


def _estimate_metric_agreement(
    design: StudyDesign, preferred: FloatArray, grid: VoteGrid, trial_indices: list[int]
) -> dict[str, Estimate]:
    """Pairwise accuracy over each vote's (preferred, not preferred) glyph pairs. A tie counts as 0.5."""
    agreement, missing_scores = {}, [None] * len(design.methods)
    for label in design.trials[trial_indices[0]].metric_scores:
        scores = np.array([trial.metric_scores.get(label, missing_scores) for trial in design.trials], float)
        signs = np.sign(scores[:, :, None] - scores[:, None])
        # [trials, methods, methods, 2]: the pair's credit, and whether both of its scores exist.
        pair_counts = np.stack([np.nan_to_num((signs + 1) / 2), ~np.isnan(signs)], 3).astype(np.float32)
        vote_sums = np.einsum("vi,vijk,vj->vk", preferred, pair_counts[trial_indices], 1 - preferred)
        if vote_sums[:, 1].any():
            (agreement[label],) = grid.estimate_proportions(vote_sums[:, :1], vote_sums[:, 1])
    return agreement
