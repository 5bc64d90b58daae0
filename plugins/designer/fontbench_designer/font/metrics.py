"""Converts contours from canvas coordinates to font units."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fontbench_datasets.fonts.punctuation import PUNCTUATION_CURVES
from fontbench_datasets.fonts.render import EM
from fontbench_designer.font.spacing import compute_spacing
from fontbench_designer.font.tracing import Contour

BASELINE = 0.75  # the canvas y on which proportional glyphs stand, which leaves room for descenders


def is_full_width(character: str) -> bool:
    """Characters of ambiguous width, such as ó and →, are proportional below the arrows, at U+2190."""
    width = unicodedata.east_asian_width(character)
    return width in ("W", "F") or character in PUNCTUATION_CURVES or (width == "A" and character >= "←")


def is_full_width_letter(character: str) -> bool:
    """An ideograph, a kana or a Hangul syllable."""
    is_letter = unicodedata.category(character) in ("Lo", "Lm") and character not in PUNCTUATION_CURVES
    return is_letter and is_full_width(character)


@dataclass(frozen=True)
class FontGlyph:
    advance: int
    contours: list[tuple[NDArray[np.int64], NDArray[np.bool_]]]  # points, and their on-curve flags

    @property
    def bounds(self) -> NDArray[np.int64]:
        """[[x_min, y_min], [x_max, y_max]] of the control points."""
        points = np.concatenate([points for points, _ in self.contours] or [np.zeros((1, 2), np.int64)])
        return np.array([points.min(0), points.max(0)])

    def transform(self, offset: Any, matrix: Any = ((1, 0), (0, 1))) -> FontGlyph:
        """Maps each point to `point @ matrix + offset`."""
        contours = [((p @ np.array(matrix) + offset).round().astype(np.int64), on) for p, on in self.contours]
        return FontGlyph(self.advance, contours)

    def draw_points(self, pen: Any) -> None:
        """`drawPoints` of fontTools' point pen protocol."""
        for points, on_curve in self.contours:
            pen.beginPath()
            for point, is_on, follows_on in zip(points.tolist(), on_curve, np.roll(on_curve, 1), strict=True):
                segment_type = ("line" if follows_on else "qcurve") if is_on else None
                pen.addPoint(tuple(point), segment_type, smooth=bool(is_on))
            pen.endPath()


@dataclass(frozen=True)
class FontMetrics:
    """The defaults are the usual Chinese em box: 0.88 above the baseline and 0.12 below."""

    units_per_em: int = 1000
    advance: int = 1000  # of a full-width glyph
    canvas_centre: tuple[float, float] = (0.5, 0.38)  # of a full-width glyph, in ems
    baseline: float = BASELINE
    slant: float = 0  # dx/dy of the upright strokes; positive leans right

    def build_glyph(self, character: str, contours: Sequence[Contour]) -> FontGlyph:
        if is_full_width(character) or not contours:
            origin, advance = complex(*self.canvas_centre), self.advance
            paths = [(contour.points - 0.5 - 0.5j).conj() / EM + origin for contour in contours]
        else:
            paths = [(contour.points - 1j * self.baseline).conj() / EM for contour in contours]
            x_offset, width = compute_spacing(character, paths, self.slant)
            paths, advance = [path + x_offset for path in paths], round(width * self.units_per_em)
        points = [
            (np.c_[path.real, path.imag] * self.units_per_em).round().astype(np.int64) for path in paths
        ]
        return FontGlyph(advance, list(zip(points, (contour.on_curve for contour in contours), strict=True)))


def get_glyph_name(character: str) -> str:
    return f"uni{ord(character):04X}" if ord(character) <= 0xFFFF else f"u{ord(character):X}"
