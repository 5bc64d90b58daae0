"""Non-rigid registration of two skeletons, by annealed soft assignment."""

import numpy as np

from fontbench.metrics.strokes.extraction import SIZE, Floats, Skeleton

ORIENTATION_WEIGHT = 6.0  # a right angle between two points costs as much as twice this distance
TEMPERATURES = (8, 6, 5, 4, 3, 2.5, 2.5)  # the standard deviation of the soft assignment, per iteration
SINKHORN_ITERATIONS = 4
OUTLIER_WEIGHT = 0.05  # the affinity of leaving a point unassigned
# The displacement field is a sum of Gaussians on a grid; STIFFNESS is the ridge penalty on their weights.
GRID_SIDE, KERNEL_WIDTH, STIFFNESS = 6, 22.0, 0.15
MAX_SCALE = 1.5
_GRID = np.linspace(0.1 * SIZE, 0.9 * SIZE, GRID_SIDE, dtype=np.float32)


def register_points(source: Skeleton, target: Skeleton) -> Floats:
    """The points of `source`, moved onto `target` by an affine map and a smooth displacement field."""
    orientation_costs = compute_orientation_costs(source, target)

    def compute_costs(points: Floats) -> Floats:
        return compute_squared_distances(points, target.points) + orientation_costs

    def compute_chamfer_distance(points: Floats) -> float:
        costs = compute_costs(points).clip(0, 100)
        return float(np.sqrt(costs.min(0)).mean() + np.sqrt(costs.min(1)).mean())

    # Matching moments undoes another size or position, but distorts a glyph that lacks an outer stroke.
    start = points = min(source.points, _match_moments(source, target), key=compute_chamfer_distance)
    basis = _build_basis(start)
    for temperature in TEMPERATURES:
        weights = _assign_softly(np.exp(np.maximum(compute_costs(points) * (-0.5 / temperature**2), -30)))
        mass = weights.sum(1, keepdims=True)
        penalty = STIFFNESS * temperature**2 * np.eye(basis.shape[1], dtype=np.float32)
        residuals = weights @ target.points - mass * start
        points = start + basis @ np.linalg.solve(basis.T @ (mass * basis) + penalty, basis.T @ residuals)
    return points


def compute_squared_distances(first: Floats, second: Floats) -> Floats:
    return np.square(first[:, :1] - second[:, 0]) + np.square(first[:, 1:] - second[:, 1])


def compute_orientation_costs(source: Skeleton, target: Skeleton) -> Floats:
    """In squared pixels. A point without an orientation suits any other."""
    lengths = np.outer(*(np.linalg.norm(skeleton.orientations, axis=1) for skeleton in (source, target)))
    return 2 * ORIENTATION_WEIGHT**2 * (lengths - source.orientations @ target.orientations.T)


def _match_moments(source: Skeleton, target: Skeleton) -> Floats:
    scale = ((target.points.std(0) + 1) / (source.points.std(0) + 1)).clip(1 / MAX_SCALE, MAX_SCALE)
    return (source.points - source.points.mean(0)) * scale + target.points.mean(0)


def _build_basis(points: Floats) -> Floats:
    """Affine terms, scaled up so that they are penalised less, and Gaussians on a grid."""
    x, y = np.exp(-0.5 * np.square((points.T[..., None] - _GRID) / KERNEL_WIDTH))
    gaussians = (x[:, :, None] * y[:, None]).reshape(len(points), -1)
    return np.hstack([np.full_like(points[:, :1], 4), (points - SIZE / 2) / (SIZE / 8), gaussians])


def _assign_softly(affinities: Floats) -> Floats:
    """Sinkhorn scaling with slack: each row and column sums to at most about 1."""
    column_scales = np.ones(affinities.shape[1], np.float32)
    for _ in range(SINKHORN_ITERATIONS):
        row_scales = 1 / (affinities @ column_scales + OUTLIER_WEIGHT)
        column_scales = 1 / (row_scales @ affinities + OUTLIER_WEIGHT)
    return affinities * row_scales[:, None] * column_scales
