"""Matches experts to components on the device, with static shapes and no host synchronisation."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

FIXED_POINT_SCALE = 2**48  # integer sums are exact, so rounding cannot close a cycle in an augmenting path
_UNREACHED = -(2**62)


def solve_assignment(scores: Tensor) -> Tensor:
    """The boolean mask of a maximum-weight matching in each [rows, columns] matrix of `scores`.

    `scores` are non-negative integers. Rows are inserted one by one along the best augmenting path, which
    Bellman-Ford finds in a fixed number of iterations.
    """
    batch_size, row_count, column_count = scores.shape
    # A sentinel row holds every free column, and a sentinel column ends every path.
    sentinel_row, sentinel_column = row_count, max(row_count, column_count)
    scores = F.pad(scores, (0, sentinel_column - column_count, 0, 1))
    assigned_rows = scores.new_full((batch_size, sentinel_column + 1), sentinel_row)
    initial_gains = F.pad(scores.new_full((batch_size, row_count), _UNREACHED), (0, 1))
    for new_row in range(row_count):
        # For each row: the best gain of a path on which it takes another column, and that column.
        gains, next_columns = initial_gains, torch.full_like(initial_gains, sentinel_column)
        column_owners = assigned_rows[:, :-1]
        relative_scores = scores - scores.gather(1, column_owners[:, None])
        for _ in range(new_row + 1):
            best_gains, best_columns = (relative_scores + gains.gather(1, column_owners)[:, None]).max(2)
            gains, next_columns = best_gains, best_columns.where(best_gains > gains, next_columns)
        row = scores.new_full((batch_size, 1), new_row)
        for _ in range(new_row + 1):
            column = next_columns.gather(1, row)
            row, assigned_rows = assigned_rows.gather(1, column), assigned_rows.scatter(1, column, row)
    return assigned_rows[:, None, :column_count] == torch.arange(row_count, device=scores.device)[:, None]


def match_experts(probabilities: Tensor, is_component: Tensor) -> Tensor:
    """The mask of matched pairs for `probabilities` of shape [glyphs, experts, components].

    `is_component`, [glyphs, components], is false for padding. Each round solves an assignment and removes
    the matched members of the larger side, until every expert and every component is matched.
    """
    _, expert_count, max_component_count = probabilities.shape
    scores = (probabilities * FIXED_POINT_SCALE).long() + 1  # every real pair outscores padding
    component_counts = is_component.sum(1).view(-1, 1, 1)
    is_available = is_component[:, None].expand_as(scores)
    # A single component takes every expert. Otherwise, each round matches at least two of them.
    is_matched = is_available & (component_counts == 1)
    for _ in range(math.ceil(max(expert_count / 2, max_component_count / expert_count))):
        pairs = solve_assignment(scores * is_available) & is_available
        is_removed = pairs.any(2, keepdim=True).where(
            component_counts < expert_count, pairs.any(1, keepdim=True)
        )
        is_matched, is_available = is_matched | pairs, is_available & ~is_removed
    return is_matched
