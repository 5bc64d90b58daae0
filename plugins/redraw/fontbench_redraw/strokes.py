"""A glyph's skeleton as polylines that can be displaced and rasterised. Coordinates run from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fontbench.glyphs.skeleton import skeletonize_glyph
from fontbench.glyphs.store import Pixels
from fontbench_redraw.registration import compute_covariance, predict_displacement, solve_gp_weights

ANCHOR_COUNT = 112  # points that represent a glyph in registration; about 14 for each stroke
RASTER_SIZE, SUBPIXEL_BITS = 256, 3
INTERPOLATION_PRECISION = 1e5  # of the anchors' displacements, when they are interpolated to every point
_DILATION_KERNEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class Strokes:
    """Each row of `points` and `anchors` is x, y, the connected component's label, cos 2θ and sin 2θ."""

    points: NDArray[np.float32]
    split_indices: NDArray[np.intp]  # where `points` splits into closed polylines
    anchors: NDArray[np.float32]

    @classmethod
    def from_glyph(cls, glyph: Pixels) -> Strokes:
        skeleton = skeletonize_glyph(glyph).astype(np.uint8)
        size = len(skeleton)
        if not skeleton.any():
            skeleton[size // 2, size // 2] = 1
        labels = cv2.connectedComponents(skeleton)[1]
        # The contour of a line one pixel wide is that line, traversed in both directions.
        contours = cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        lengths = np.array([len(contour) for contour in contours])
        starts, periods = (np.repeat(values, lengths) for values in (lengths.cumsum() - lengths, lengths))
        pixels = np.concatenate(contours, dtype=np.intp)[:, 0]
        index_in_contour = np.arange(len(pixels)) - starts

        def average_neighbors(values: NDArray[np.generic], offsets: Sequence[int]) -> NDArray[np.float64]:
            return np.mean([values[starts + (index_in_contour + offset) % periods] for offset in offsets], 0)

        positions = average_neighbors(pixels, (-1, 0, 0, 1))
        tangents = (average_neighbors(positions, [1]) - average_neighbors(positions, [-1])) @ [1, 1j]
        orientations = average_neighbors(tangents**2, (-2, 0, 2))  # squaring equates opposite directions
        orientations /= np.abs(orientations) + 0.5
        rows = np.c_[
            (positions + 0.5) / size, labels[pixels[:, 1], pixels[:, 0]], orientations.real, orientations.imag
        ].astype(np.float32)
        unique_indices = np.sort(np.unique(pixels @ [1, size], return_index=True)[1])
        sampled_indices = ((np.arange(ANCHOR_COUNT) + 0.5) * len(unique_indices) / ANCHOR_COUNT).astype(int)
        split_indices = ((lengths + 1) // 2).cumsum()[:-1]
        return cls(rows[index_in_contour % 2 == 0], split_indices, rows[unique_indices[sampled_indices]])

    def displace(self, displacement: NDArray[np.float32]) -> Strokes:
        """With `displacement` added to `points`. `anchors` are unchanged."""
        return replace(self, points=np.hstack([self.points[:, :2] + displacement, self.points[:, 2:]]))

    def draw_polylines(self, size: int, line_width: int) -> Pixels:
        """White on black, without antialiasing."""
        positions = self.points[:, :2].clip(0.01, 0.99) * size - 0.5
        polylines = np.split((positions * 2**SUBPIXEL_BITS).round().astype(np.int32), self.split_indices)
        canvas = np.zeros((size, size), np.uint8)
        cv2.polylines(canvas, polylines, True, (255,), line_width, cv2.LINE_8, SUBPIXEL_BITS)
        return canvas

    def rasterize(self, size: int) -> Pixels:
        """The renderer's input: thin lines of constant width."""
        dilated = cv2.dilate(self.draw_polylines(RASTER_SIZE, 1), _DILATION_KERNEL)
        blurred = cv2.GaussianBlur(dilated, (5, 5), 1.2)
        return 255 - np.asarray(cv2.resize(blurred, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


def stack_anchors(glyphs: Sequence[Strokes]) -> Tensor:
    return torch.from_numpy(np.stack([strokes.anchors for strokes in glyphs]))


def warp_strokes(glyphs: Sequence[Strokes], displacement: Tensor) -> list[Strokes]:
    """Each glyph, warped so that its anchors would move by `displacement`."""
    anchors = stack_anchors(glyphs)
    precision = torch.full(displacement.shape[:2], INTERPOLATION_PRECISION)
    gp_weights = solve_gp_weights(compute_covariance(anchors, anchors), displacement, precision)
    warped = []
    for strokes, glyph_anchors, glyph_weights in zip(glyphs, anchors, gp_weights, strict=True):
        covariance = compute_covariance(torch.from_numpy(strokes.points)[None], glyph_anchors[None])
        warped.append(strokes.displace(predict_displacement(covariance, glyph_weights)[0].numpy()))
    return warped


def rasterize_strokes(glyphs: Sequence[Strokes], size: int) -> Pixels:
    return np.stack([strokes.rasterize(size) for strokes in glyphs])
