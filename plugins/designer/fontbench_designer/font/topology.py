"""Finds broken strokes and blots, by comparing a glyph's connected components with those of printed faces."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from fontbench_datasets.skeletons.bundled import load_skeleton_faces
from fontbench_designer.font.tracing import Contour

_load_faces = cache(load_skeleton_faces)


def find_topology_error(character: str, contours: Sequence[Contour]) -> str | None:
    """None if the count of components is plausible, or if no bundled face has `character`."""
    skeletons = [face.read(character)[0] for face in _load_faces() if character in face]
    if not (expected := [cv2.connectedComponents(255 - skeleton)[0] - 1 for skeleton in skeletons]):
        return None
    count = count_pieces(contours)
    if count > max(expected):
        return "broken"
    return "merged" if 2 * count < min(expected) else None  # a few strokes touch in any hand


def count_pieces(contours: Sequence[Contour]) -> int:
    """Outer contours have a positive signed area, and holes a negative one."""
    return sum(int(np.vdot(contour.points, np.roll(contour.points, -1)).imag > 0) for contour in contours)
