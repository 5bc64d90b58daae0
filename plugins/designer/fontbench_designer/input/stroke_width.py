"""Restores the pen's width in glyphs that are scaled more or less than the others."""

from collections.abc import Collection, Mapping

import cv2
import numpy as np

from fontbench.glyphs.skeleton import skeletonize_glyph
from fontbench.glyphs.store import Pixels

MIN_OFFSET = 0.5  # pixels


def equalize_stroke_widths(
    images: Mapping[str, Pixels],
    scales: Mapping[str, float],
    median_scale: float,
    references: Collection[str],
) -> dict[str, Pixels]:
    """Moves each width toward that of `references`, but only by as much as the glyph's own scale changes it.

    So a character that was written too large keeps its pen's width, and a tightly cropped image does not.
    """
    widths = {character: _measure_mean_width(image) for character, image in images.items()}
    pen_width = np.median([widths[character] * scales[character] for character in references])
    equalized = {}
    for character, image in images.items():
        width, scale = widths[character], scales[character]
        low, high = sorted((width, width * median_scale / scale))
        target = np.clip(pen_width / scale, low, high)
        equalized[character] = _offset_edges(image, float(target - width) / 2)
    return equalized


def _measure_mean_width(glyph: Pixels) -> float:
    is_ink = (glyph < 128).view(np.uint8)
    boundaries, _ = cv2.findContours(is_ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    perimeter = sum(cv2.arcLength(boundary, closed=True) for boundary in boundaries)
    return 2 * cv2.countNonZero(is_ink) / max(perimeter, 1)


def _offset_edges(glyph: Pixels, offset: float) -> Pixels:
    """Moves every edge outward by `offset` pixels. A negative one never erases a stroke."""
    if abs(offset) < MIN_OFFSET:
        return glyph
    is_ink = glyph < 128
    inside, outside = (
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for mask in (is_ink, ~is_ink)
    )
    signed_distance = cv2.GaussianBlur(np.where(is_ink, inside - 0.5, 0.5 - outside), (0, 0), 0.7)
    alpha = (signed_distance + offset + 0.5).clip(0, 1)
    if offset < 0:
        core = cv2.dilate(skeletonize_glyph(glyph).view(np.uint8), np.ones((3, 3), np.uint8))
        alpha = np.maximum(alpha, core & is_ink)
    return (255 - 255 * alpha).round().astype(np.uint8)
