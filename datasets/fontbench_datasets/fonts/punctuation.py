"""Full-width punctuation, as Bézier curves, stroked with a round pen whose width matches a face."""

from itertools import pairwise

import cv2
import numpy as np

from fontbench.glyphs.skeleton import measure_stroke_width
from fontbench.glyphs.store import Pixels

type Curve = list[tuple[float, float]]  # the control points of one Bézier curve, in hundredths of the canvas
RASTER_SIZE = 512


def _build_comma(x: float, y: float, direction: float = 1) -> list[Curve]:
    return [
        [(x, y)],
        [
            (x + 2 * direction, y),
            (x + 4 * direction, y + 9 * direction),
            (x - 4 * direction, y + 14 * direction),
        ],
    ]


def _mirror_curves(curves: list[Curve]) -> list[Curve]:
    return [[(100 - x, y) for x, y in curve] for curve in curves]


def _rotate_curves(curves: list[Curve]) -> list[Curve]:
    return [[(100 - x, 100 - y) for x, y in curve] for curve in curves]


def _build_polyline(*points: tuple[float, float]) -> list[Curve]:
    return [list(pair) for pair in pairwise(points)]


_RING: list[Curve] = [
    [(16, 76), (16, 76 + y_offset), (34, 76 + y_offset), (34, 76)] for y_offset in (-12, 12)
]
_PARENTHESIS: list[Curve] = [[(84, 13), (56, 50), (84, 87)]]
_ANGLE_BRACKETS: list[Curve] = [[(x + 20, y), (x, 50)] for x in (48, 66) for y in (14, 86)]
_CORNER_BRACKET = _build_polyline((87, 12), (62, 12), (62, 64))
_WHITE_CORNER_BRACKET = _build_polyline((88, 11), (54, 11), (54, 66), (67, 66), (67, 24), (88, 24), (88, 11))
_LENTICULAR_BRACKET: list[Curve] = [
    *_build_polyline((86, 13), (64, 13), (64, 87), (86, 87)),
    *[[(64.0 + step, 13.0), (64 - step / 3, 50.0), (64.0 + step, 87.0)] for step in range(23)],  # the fill
]
_TORTOISE_SHELL_BRACKET = _build_polyline((85, 13), (68, 23), (68, 77), (85, 87))
PUNCTUATION_CURVES: dict[str, list[Curve]] = {
    "，": _build_comma(24, 72),
    "。": _RING,
    "、": [[(17, 68), (26, 74), (31, 83)]],
    "；": [[(24, 44)], *_build_comma(24, 72)],
    "：": [[(24, 44)], [(24, 76)]],
    "？": [[(15, 28), (17, 10), (54, 14), (40, 38)], [(40, 38), (29, 49), (29, 60)], [(29, 79)]],
    "！": [[(27, 17), (27, 60)], [(27, 79)]],
    "“": [*_build_comma(62, 29, -1), *_build_comma(81, 29, -1)],
    "”": [*_build_comma(19, 17), *_build_comma(38, 17)],
    "‘": _build_comma(79, 29, -1),
    "’": _build_comma(21, 17),
    "（": _PARENTHESIS,
    "）": _mirror_curves(_PARENTHESIS),
    "《": _ANGLE_BRACKETS,
    "》": _mirror_curves(_ANGLE_BRACKETS),
    "〈": _ANGLE_BRACKETS[2:],
    "〉": _mirror_curves(_ANGLE_BRACKETS[2:]),
    "「": _CORNER_BRACKET,
    "」": _rotate_curves(_CORNER_BRACKET),
    "『": _WHITE_CORNER_BRACKET,
    "』": _rotate_curves(_WHITE_CORNER_BRACKET),
    "【": _LENTICULAR_BRACKET,
    "】": _mirror_curves(_LENTICULAR_BRACKET),
    "〔": _TORTOISE_SHELL_BRACKET,
    "〕": _mirror_curves(_TORTOISE_SHELL_BRACKET),
    "〇": [[(50, 19), (x, 19), (x, 81), (50, 81)] for x in (8, 92)],
    "～": [[(14, 54), (38, 22), (62, 78), (86, 46)]],
    "ー": [[(16, 50), (84, 50)]],
    "・": [[(50, 50)]],
    "—": [[(7, 50), (93, 50)]],
    "…": [[(x, 50)] for x in (20.7, 50, 79.3)],
    "·": [[(50, 50)]],
}
NOTDEF_CURVES: list[Curve] = [
    [(25, 15), (25, 85)],
    [(75, 15), (75, 85)],
    [(25, 15), (75, 15)],
    [(25, 85), (75, 85)],
]


def estimate_pen_width(references: Pixels) -> float:
    """As a fraction of the canvas."""
    stroke_width = np.median([measure_stroke_width(glyph) for glyph in references])
    return float(np.clip(0.9 * stroke_width, 0.012, 0.07))  # any wider would close the full stop


def get_dot_diameter(pen_width: float) -> float:
    return 1.4 * pen_width + 0.025


def rasterize_curves(curves: list[Curve], pen_width: float) -> Pixels:
    canvas, t = np.full((RASTER_SIZE, RASTER_SIZE), 255, np.uint8), np.linspace(0, 1, 32)[:, None, None]
    for curve in curves:
        points = np.tile(np.array(curve) * RASTER_SIZE / 100, (len(t), 1, 1))
        while points.shape[1] > 1:  # de Casteljau's algorithm
            points = points[:, :-1] * (1 - t) + points[:, 1:] * t
        thickness = round(RASTER_SIZE * (get_dot_diameter(pen_width) if len(curve) == 1 else pen_width))
        cv2.polylines(
            canvas, [(points * 16).round().astype(np.int32)], False, (0,), thickness, cv2.LINE_AA, 4
        )
    return canvas
