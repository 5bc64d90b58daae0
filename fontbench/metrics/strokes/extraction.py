"""Reduces a glyph to oriented points on its skeleton, grouped into nearly straight strokes."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize

type Floats = NDArray[np.float32]
type Mask = NDArray[np.bool_]
type Indices = NDArray[np.intp]

SIZE = 128  # every glyph is resized to it; all lengths in this package are in its pixels
SPACING = 4  # between the points of a stroke
INK_THRESHOLD, HAIRLINE_CONTRAST = 0.5, 0.2
MIN_COMPONENT_AREA = 10
MIN_STROKE_LENGTH, MAX_DOT_LENGTH = 16, 28
MAX_POINTS = 640  # bounds the cost of noise
# Two points share a stroke within this distance, lateral offset and dot product of their orientations.
LINK_DISTANCE, LINK_OFFSET, LINK_ALIGNMENT = 17, 3.0, 0.6


@dataclass(frozen=True)
class Skeleton:
    ink: NDArray[np.uint8]  # [SIZE, SIZE], 0 or 1
    points: Floats  # [points, 2], as (x, y)
    orientations: Floats  # [points, 2]: (cos 2a, sin 2a) for the angle a, shorter at junctions and in dots
    components: Indices  # each point's connected component of ink

    @classmethod
    def extract(cls, image: Floats) -> Skeleton:
        """`image` is square, in [0, 1], with a white background."""
        ink, components = _label_ink(image)
        skeleton = skeletonize(ink.astype(bool))
        y, x = _sample_pixels(skeleton)
        points = np.stack([x, y], 1).astype(np.float32)
        return cls(ink, points, _estimate_orientations(skeleton, y, x), components[y, x])

    @cached_property
    def strokes(self) -> list[Indices]:
        """Each stroke's points in order along it. A corner ends a stroke; a dot is one; serifs are none."""
        directions = compute_directions(self.orientations)
        is_dot = np.bincount(self.components)[self.components] * SPACING <= MAX_DOT_LENGTH
        first, second = np.nonzero(cdist(self.points, self.points) <= LINK_DISTANCE)
        steps = self.points[second] - self.points[first]
        is_collinear = (
            ((self.orientations[first] * self.orientations[second]).sum(1) > LINK_ALIGNMENT)
            & (measure_offsets(steps, directions[first]) < LINK_OFFSET)
            & (measure_offsets(steps, directions[second]) < LINK_OFFSET)
        )
        is_linked = (self.components[first] == self.components[second]) & (is_collinear | is_dot[first])
        strokes = []
        for indices in group_indices(len(self.points), first[is_linked], second[is_linked]):
            if is_dot[indices[0]] or len(indices) * SPACING >= MIN_STROKE_LENGTH:
                axis = compute_directions(self.orientations[indices].sum(0))
                strokes.append(indices[np.argsort(self.points[indices] @ axis)])
        return strokes

    def measure_gaps(self, starts: Floats, ends: Floats) -> Floats:
        """The length that each line segment runs outside the ink."""
        fractions = np.linspace(0, 1, 24, dtype=np.float32)[:, None, None]
        x, y = (starts + fractions * (ends - starts)).round().astype(np.intp).T
        return (1 - self.ink[y, x].mean(1)) * np.linalg.norm(ends - starts, axis=1)


def group_indices(count: int, first: Indices, second: Indices) -> list[Indices]:
    """The connected components of the graph with `count` nodes and the edges (first, second)."""
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    group_count, labels = connected_components(graph, directed=False)
    return [np.flatnonzero(labels == label) for label in range(group_count)]


def compute_directions(orientations: Floats) -> Floats:
    """Unit vectors from doubled-angle vectors."""
    angles = np.arctan2(orientations[..., 1], orientations[..., 0]) / 2
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def measure_offsets(steps: Floats, directions: Floats) -> Floats:
    """The length of each step perpendicular to its direction."""
    return np.abs(steps[:, 0] * directions[:, 1] - steps[:, 1] * directions[:, 0])


def _label_ink(image: Floats) -> tuple[NDArray[np.uint8], Indices]:
    interpolation = cv2.INTER_CUBIC if len(image) < SIZE else cv2.INTER_AREA
    darkness = cv2.resize(1 - image, (SIZE, SIZE), interpolation=interpolation).clip(0, 1)
    # An anti-aliased hairline never reaches INK_THRESHOLD, but it is darker than both of its sides.
    contrast = cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8))
    ink = ((darkness > INK_THRESHOLD) | (contrast > HAIRLINE_CONTRAST)).astype(np.uint8)
    _, components, statistics, _ = cv2.connectedComponentsWithStats(ink)
    labels = components.astype(np.intp)
    return ink & (statistics[:, cv2.CC_STAT_AREA] >= MIN_COMPONENT_AREA)[labels], labels


def _sample_pixels(skeleton: Mask) -> tuple[Indices, Indices]:
    """The rows and columns of skeleton pixels that are about SPACING apart."""
    is_taken, samples = np.zeros((SIZE + 2 * SPACING,) * 2, bool), []
    neighbourhood = np.hypot(*np.ogrid[-SPACING : SPACING + 1, -SPACING : SPACING + 1]) < SPACING
    for y, x in np.argwhere(skeleton).tolist():
        if not is_taken[y + SPACING, x + SPACING]:
            is_taken[y : y + 2 * SPACING + 1, x : x + 2 * SPACING + 1] |= neighbourhood
            samples.append((y, x))
    rows, columns = np.array(samples, np.intp).reshape(-1, 2)[:: 1 + len(samples) // MAX_POINTS].T
    return rows, columns


def _estimate_orientations(skeleton: Mask, y: Indices, x: Indices) -> Floats:
    """From the structure tensor."""
    smooth = cv2.GaussianBlur(skeleton.astype(np.float32), (0, 0), 1)
    dx, dy = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    products = cv2.merge([dy * dy - dx * dx, -2 * dx * dy, dx * dx + dy * dy])
    tensor = np.asarray(cv2.GaussianBlur(products, (0, 0), 2)[y, x], np.float32)
    return tensor[:, :2] / (tensor[:, 2:] + 1e-6)
