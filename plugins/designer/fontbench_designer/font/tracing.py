"""Traces a glyph image into straight lines and quadratic curves with continuous tangents.

Each ink boundary is simplified to a polygon (Douglas-Peucker), whose vertices are then rounded. Both steps
shrink convex shapes, so each edge is offset along its normal to restore the area that it lost.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from fontbench.glyphs.store import Pixels

type Points = NDArray[np.complex128]  # x + iy
TRACING_SIZE = 512  # the resolution at which boundaries are extracted
TOLERANCE, FINE_TOLERANCE = 2.2, 1.3  # pixels; the second is for images of at least TRACING_SIZE
MIN_CONTOUR_AREA = 30
MIN_STRAIGHT_FRACTION = 0.35  # of an edge; a shorter straight part is merged into the adjacent curves


@dataclass(frozen=True)
class Contour:
    """Coordinates run from 0 to 1, y down. As in TrueType, two off-curve points imply their midpoint."""

    points: Points
    on_curve: NDArray[np.bool_]

    def transform(self, scale: float, offset: tuple[float, float]) -> Contour:
        return Contour(self.points * scale + complex(*offset), self.on_curve)


def trace_glyph(glyph: Pixels) -> list[Contour]:
    """Ink lies to the right of each contour, as TrueType requires."""
    is_ink = cv2.resize(glyph, (TRACING_SIZE, TRACING_SIZE), interpolation=cv2.INTER_CUBIC) < 128
    boundaries, _ = cv2.findContours(is_ink.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    tolerance = FINE_TOLERANCE if len(glyph) >= TRACING_SIZE else TOLERANCE
    return [
        _fit_contour(boundary, tolerance)
        for boundary in boundaries
        if cv2.contourArea(boundary) >= MIN_CONTOUR_AREA
    ]


def _cross(a: Points, b: Points) -> NDArray[np.float64]:
    return (a.conj() * b).imag


def _roll_next[T: np.generic](values: NDArray[T]) -> NDArray[T]:
    return np.concatenate([values[1:], values[:1]])


def _roll_previous[T: np.generic](values: NDArray[T]) -> NDArray[T]:
    return np.concatenate([values[-1:], values[:-1]])


def _fit_contour(boundary: cv2.typing.MatLike, tolerance: float) -> Contour:
    while len(polygon := cv2.approxPolyDP(boundary, tolerance, closed=True)) < 3:
        tolerance /= 2
    path = boundary[::-1, 0] @ np.array([1, 1j])
    vertex_indices = np.sort(np.unique(path, return_index=True)[1])
    vertex_indices = vertex_indices[(path[vertex_indices, None] == polygon[:, 0] @ np.array([1, 1j])).any(1)]
    vertices = path[vertex_indices]
    edges = _roll_next(vertices) - vertices  # each from its vertex to the next
    lengths = np.abs(edges)
    tangents = edges / lengths

    # The fraction of each edge that the curves at its start and its end take.
    rounding_lengths = 6 * tolerance / (np.abs(tangents - _roll_previous(tangents)) + 1e-3)
    start, end = (
        np.minimum(length / lengths, 0.5) for length in (rounding_lengths, _roll_next(rounding_lengths))
    )
    is_straight = 1 - start - end >= MIN_STRAIGHT_FRACTION
    start, end = np.where(is_straight, start, 0.5), np.where(is_straight, end, 0.5)

    doubled_areas = np.add.reduceat(
        np.roll(_cross(path, _roll_next(path)), -vertex_indices[0]), vertex_indices - vertex_indices[0]
    )
    rounding_areas = _cross(_roll_previous(edges * end), edges * start) / 6
    simplification_areas = (doubled_areas - _cross(vertices, _roll_next(vertices))) / 2
    lost_areas = simplification_areas + (rounding_areas + _roll_next(rounding_areas)) / 2
    offsets = lost_areas / lengths + 0.45  # the boundary runs through pixel centres
    normals, previous_normals = -1j * tangents, -1j * _roll_previous(tangents)
    # Move each vertex so that both its edges get their offset. Damped, as they may be nearly parallel.
    cosines = (normals.conj() * previous_normals).real
    mean, difference = (offsets + _roll_previous(offsets)) / 2, (offsets - _roll_previous(offsets)) / 2
    vertices = vertices + mean * (normals + previous_normals) / (1 + cosines).clip(0.5)
    vertices = vertices + difference * (normals - previous_normals) / (1 - cosines).clip(0.3)

    edges = _roll_next(vertices) - vertices
    points = np.stack([vertices, vertices + start * edges, vertices + (1 - end) * edges], 1)
    is_used = np.stack([np.ones_like(is_straight), is_straight, is_straight], 1)
    return Contour((points[is_used] + 0.5 + 0.5j) / TRACING_SIZE, (is_used & [False, True, True])[is_used])
