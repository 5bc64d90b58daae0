"""Counts the missing, broken and spurious strokes of a glyph."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from fontbench.metrics.strokes.extraction import (
    SPACING,
    Floats,
    Indices,
    Mask,
    Skeleton,
    compute_directions,
    group_indices,
    measure_offsets,
)
from fontbench.metrics.strokes.registration import (
    compute_orientation_costs,
    compute_squared_distances,
    register_points,
)
from fontbench.scoring.metric import Case, SharedTruthMetric, Values

MATCH_DISTANCE, CLOSE_DISTANCE = 8.0, 4.5
MIN_RUN_LENGTH, RUN_STEP = 16, 9  # a run is a chain of unmatched points, each within RUN_STEP of the next
MIN_GAP_LENGTH, MAX_GAP_SINE = 1.5, 0.45


class ErrorCounts(NamedTuple):
    missing: int
    broken: int
    spurious: int


def count_errors(generated: Skeleton, truth: Skeleton) -> ErrorCounts:
    if not (len(generated.points) and len(truth.points)):
        missing, spurious = (_count_unmatched(s, np.zeros(len(s.points), bool)) for s in (truth, generated))
        return ErrorCounts(missing, 0, spurious)
    costs = compute_squared_distances(register_points(generated, truth), truth.points)
    costs += compute_orientation_costs(generated, truth)
    is_generated_matched, is_truth_matched = _match_points(costs)
    present = [stroke for stroke in truth.strokes if _is_present(is_truth_matched[stroke])]
    return ErrorCounts(
        missing=_count_unmatched(truth, is_truth_matched),
        broken=_count_broken(present, costs.argmin(0), generated, truth),
        spurious=_count_unmatched(generated, is_generated_matched),
    )


def _match_points(costs: Floats) -> tuple[Mask, Mask]:
    """Whether each row and each column has a match.

    Distant matches are one to one, so that one stroke cannot stand for two parallel ones. Close matches
    need not be, because a longer stroke has more points.
    """
    rows, columns = linear_sum_assignment(np.minimum(costs, MATCH_DISTANCE**2))
    is_match = costs < CLOSE_DISTANCE**2
    is_match[rows, columns] = costs[rows, columns] < MATCH_DISTANCE**2
    return is_match.any(1), is_match.any(0)


def _is_present(is_matched: Mask) -> bool:
    return 2 * int(np.count_nonzero(is_matched)) >= len(is_matched)


def _count_unmatched(skeleton: Skeleton, is_matched: Mask) -> int:
    """Strokes that are mostly unmatched, plus long unmatched runs elsewhere: parts of strokes, or tangles."""
    absent = [stroke for stroke in skeleton.strokes if not _is_present(is_matched[stroke])]
    is_remaining = ~is_matched
    for stroke in absent:
        is_remaining[stroke] = False
    points = skeleton.points[is_remaining]
    if len(points) * SPACING < MIN_RUN_LENGTH:
        return len(absent)
    runs = group_indices(len(points), *np.nonzero(compute_squared_distances(points, points) <= RUN_STEP**2))
    return len(absent) + sum(len(run) * SPACING >= MIN_RUN_LENGTH for run in runs)


def _count_broken(strokes: Sequence[Indices], nearest: Indices, generated: Skeleton, truth: Skeleton) -> int:
    """Strokes with successive points that ink joins, while a gap separates their `nearest` generated ones."""
    if not strokes:
        return 0
    first, second = np.concatenate([s[:-1] for s in strokes]), np.concatenate([s[1:] for s in strokes])
    stroke_indices = np.repeat(np.arange(len(strokes)), [len(stroke) - 1 for stroke in strokes])
    starts, ends = generated.points[nearest[first]], generated.points[nearest[second]]
    directions = compute_directions(truth.orientations[first] + truth.orientations[second])
    is_gap = (
        (truth.measure_gaps(truth.points[first], truth.points[second]) == 0)
        & (generated.measure_gaps(starts, ends) >= MIN_GAP_LENGTH)
        # A step sideways goes to a parallel stroke.
        & (measure_offsets(ends - starts, directions) < MAX_GAP_SINE * np.linalg.norm(ends - starts, axis=1))
    )
    return len(np.unique(stroke_indices[is_gap]))


class StrokeErrors(SharedTruthMetric):
    smallest_size = 32

    def score_all(self, predictions: Sequence[Tensor], case: Case) -> list[Values]:
        counts = np.zeros((len(predictions), len(case.truth)))
        for index, image in enumerate(case.truth[:, 0].numpy()):
            truth = Skeleton.extract(image)
            for row, generated in zip(counts, predictions, strict=True):
                row[index] = sum(count_errors(Skeleton.extract(generated[index, 0].numpy()), truth))
        return list(counts)
