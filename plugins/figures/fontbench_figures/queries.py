"""Selects a point, a stroke and a component of a glyph, as masks over a feature map."""

from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fontbench.glyphs.store import Pixels

type Mask = NDArray[np.bool_]
VERTICAL_LAYOUTS = ("d", "⿱", "⿳")  # the first part is on top; any other layout is split left from right


def select_queries(glyph: Pixels, map_size: int, layout: str) -> dict[str, Mask]:
    ink = 1 - glyph / 255
    stroke = max(_find_longest_run(ink > 0.5), _find_longest_run(ink.T > 0.5).T, key=np.count_nonzero)
    first_part = _find_left_part(ink.T).T if layout in VERTICAL_LAYOUTS else _find_left_part(ink)
    bounds = (slice(min(axis, default=0), max(axis, default=0) + 1) for axis in first_part.nonzero())
    component = np.zeros(ink.shape, bool)
    component[*bounds] = True
    darkest_index = _average_pool(ink * component, map_size).argmax()
    component_coverage = _average_pool(component, map_size)
    return {
        "point": np.arange(map_size**2).reshape(map_size, map_size) == darkest_index,
        "stroke": _average_pool(stroke, map_size) > 0,
        "component": component_coverage >= min(0.4, component_coverage.max()),
    }


def _average_pool(pixels: NDArray[Any], output_size: int) -> NDArray[np.float64]:
    stride = len(pixels) // output_size
    return pixels.reshape(output_size, stride, output_size, stride).mean((1, 3))


def _find_longest_run(is_ink: Mask) -> Mask:
    """The longest horizontal run of ink pixels."""
    runs = (
        (row, list(columns))
        for row, values in enumerate(is_ink)
        for value, columns in groupby(range(len(values)), values.__getitem__)
        if value
    )
    row, columns = max(runs, key=lambda run: len(run[1]), default=(0, [0]))
    mask = np.zeros_like(is_ink)
    mask[row, columns] = True
    return mask


def _find_left_part(ink: NDArray[np.float64]) -> Mask:
    """The ink left of the column with the least ink near the middle."""
    start, stop = round(0.3 * len(ink)), round(0.62 * len(ink))
    return (ink > 0.5) & (np.arange(len(ink)) <= start + ink[:, start:stop].sum(0).argmin())
