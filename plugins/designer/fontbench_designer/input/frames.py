"""Finds the printed frame of a cell that was cut from squared paper."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

type InkDensity = NDArray[np.float32]  # 1 - pixel intensity / background intensity
MIN_SPAN = 0.7  # of the image's width and height
MIN_SIDE_COVERAGE = 0.97
MIN_FRAME_DENSITY, MAX_FAINT_DENSITY = 0.12, 0.6
TOLERANCE = 4  # pixels, for a scan that is slightly rotated
MAX_HAIRLINE_WIDTH, MAX_FRAME_WIDTH = 7, 20  # pixels


@dataclass(frozen=True)
class Frame:
    interior: tuple[slice, slice]
    width: float  # of its line, in pixels
    density: float

    def is_empty(self, density: InkDensity) -> bool:
        """Whether the interior holds only guides: centre lines and diagonals no heavier than the frame."""
        interior, line_width = density[self.interior], round(self.width)
        is_ink = (interior > self.density / 2).view(np.uint8)
        height, width = interior.shape
        is_guide = np.zeros_like(is_ink)
        for x, y in ((0, 0), (width, 0), (width // 2, 0), (0, height // 2)):
            cv2.line(is_guide, (x, y), (width - x, height - y), (1,), line_width + 4 * TOLERANCE)
        is_heavy = cv2.morphologyEx(is_ink, cv2.MORPH_OPEN, np.ones((line_width + 3,) * 2, np.uint8))
        is_glyph = is_ink & ~is_guide | (interior > 1.3 * self.density)
        # Guides are wider where they cross, and a stroke that follows one ends short of the frame.
        is_wide = is_heavy.sum() > (6 * line_width + 6) ** 2
        margin = max(is_ink[: height // 16].max(), is_ink[:, : width // 16].max())
        return bool(is_glyph.mean() < 3e-4 and not is_wide and (margin or not is_ink.any()))


def find_frame(density: InkDensity, *, is_enclosed: bool) -> Frame | None:
    """A rectangle near the image's edges.

    `is_enclosed` says that the character has such a rectangle itself, as 田 does. Only a faint or hairline
    rectangle is then a frame.
    """
    is_ink = (density > MIN_FRAME_DENSITY).view(np.uint8)
    dilated = cv2.dilate(is_ink, np.ones((2 * TOLERANCE + 1,) * 2, np.uint8))
    rows, columns = (np.flatnonzero(dilated.mean(axis) > MIN_SPAN) for axis in (1, 0))
    if not (rows.size and columns.size):
        return None
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    if bottom - top < MIN_SPAN * len(density) or right - left < MIN_SPAN * density.shape[1]:
        return None
    outer, band = density[top:bottom, left:right], MAX_FRAME_WIDTH + 3 * TOLERANCE
    sides = [np.rot90(outer, turns)[:band, band:-band] for turns in range(4)]
    peaks = [side.max(0, initial=0) for side in sides]
    if not all(peak.size and (peak > MIN_FRAME_DENSITY).mean() > MIN_SIDE_COVERAGE for peak in peaks):
        return None
    frame_density = float(np.median(np.concatenate(peaks)))
    width = float(np.median(np.concatenate([(side > frame_density / 2).sum(0) for side in sides])))
    is_ambiguous = is_enclosed and frame_density > MAX_FAINT_DENSITY
    if width > (MAX_HAIRLINE_WIDTH if is_ambiguous else MAX_FRAME_WIDTH):
        return None
    inset = round(width) + 3 * TOLERANCE
    return Frame(
        (slice(top + inset, bottom - inset), slice(left + inset, right - inset)), width, frame_density
    )
