"""The side bearings of proportional glyphs, and the slant along which they are measured."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fontbench.glyphs.store import Pixels
from fontbench_designer.font.letterforms import X_HEIGHT
from fontbench_designer.font.tracing import Points

# In ems. `SIDE_BEARING` is that of a straight stem. Space deeper than `MAX_DEPTH` reads as a counter.
SIDE_BEARING, MAX_DEPTH, MAX_OVERHANG = 0.078, 0.06, 0.04
LOWERCASE_ZONE, UPPERCASE_ZONE = 0.54, 0.76  # above the x-height and cap height, which vary by hand
ROW_COUNT, SAMPLES_PER_EDGE = 16, 32
SLANT_CANDIDATES = np.linspace(-0.3, 0.6, 37)
MIN_SLANT = 0.05  # a smaller estimate is noise


def compute_spacing(character: str, paths: Sequence[Points], slant: float) -> tuple[float, float]:
    """The x offset and the advance that leave every letter the same mean space on each side.

    Only the zone from the baseline to the letter's body height counts, which omits accents and descenders.
    """
    height = LOWERCASE_ZONE if character.islower() else UPPERCASE_ZONE
    fractions = np.arange(SAMPLES_PER_EDGE)[:, None] / SAMPLES_PER_EDGE
    points = np.concatenate([(path + fractions * (np.roll(path, -1) - path)).ravel() for path in paths])
    x = points.real - slant * (points.imag - X_HEIGHT / 2)
    rows = np.floor(points.imag / height * ROW_COUNT).astype(int)
    is_in_zone = (rows >= 0) & (rows < ROW_COUNT)

    def find_edge(x: NDArray[np.float64]) -> float:
        if not (character.isalnum() and is_in_zone.any()):
            return float(x.max() + SIDE_BEARING)
        profile = np.full(ROW_COUNT, x[is_in_zone].max() - MAX_DEPTH)
        np.maximum.at(profile, rows[is_in_zone], x[is_in_zone])
        return float(max(profile.mean() + SIDE_BEARING, x.max() - MAX_OVERHANG))

    left, right = -find_edge(-x), find_edge(x)
    return -left, right - left


def estimate_slant(glyphs: Pixels) -> float:
    """The shear that concentrates the ink in the fewest columns: dx/dy, positive if it leans right."""
    size = glyphs.shape[-1]
    indices, rows, columns = np.nonzero(glyphs < 128)

    def measure_concentration(slant: float) -> float:
        sheared = np.rint(columns + slant * (rows - size / 2)).astype(int) + size
        return float(np.square(np.bincount(indices * 3 * size + sheared)).sum())

    slant = float(max(SLANT_CANDIDATES, key=measure_concentration))
    return slant if abs(slant) >= MIN_SLANT else 0
