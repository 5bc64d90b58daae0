"""Labels in a chart's right margin. Only their heights are laid out, so they overlap at no window width."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st
from scipy.optimize import isotonic_regression

type Spec = dict[str, Any]  # a part of a Vega-Lite specification
MIN_PLOT_HEIGHT, LABEL_HEIGHT, MAX_LABEL_WIDTH = 420, 16, 260  # pixels
COLOURS = ("#b3372b", "#2f6690", "#4a7c2f", "#b87608", "#7a4f9a", "#0f8585", "#c2458f", "#22201d")


def spread_labels(positions: Sequence[float], gap: float) -> list[float]:
    """The nearest positions in [0, 1], by least squares, that keep their order and are `gap` apart."""
    order, offsets = np.argsort(positions, kind="stable"), gap * np.arange(len(positions))
    starts = isotonic_regression(np.asarray(positions)[order] - offsets).x.clip(0, 1 - offsets[-1])
    return (starts + offsets)[np.argsort(order)].tolist()


def build_y_encoding(title: str | None, values: Sequence[float], *, is_reversed: bool = False) -> Spec:
    """The domain is explicit, because the labels are positioned in its units."""
    margin = 0.04 * (max(values) - min(values) or abs(values[0]) or 1)
    scale = {"domain": [min(values) - margin, max(values) + margin], "reverse": is_reversed, "nice": False}
    return {"field": "y", "type": "quantitative", "title": title, "scale": scale}


def render_labelled_chart(layers: list[Spec], points: Sequence[Spec], x: Spec, y: Spec) -> None:
    """Each of `points` has a `label`, a `colour` and `y`. One that has `x` gets a leader line from there."""
    height, (low, high) = max(MIN_PLOT_HEIGHT, LABEL_HEIGHT * len(points)), y["scale"]["domain"]
    positions = spread_labels([(point["y"] - low) / (high - low) for point in points], LABEL_HEIGHT / height)
    labels = [
        point | {"label_y": low + position * (high - low)}
        for point, position in zip(points, positions, strict=True)
    ]
    colour = {"field": "colour", "type": "nominal", "scale": None}
    leaders = {
        "transform": [{"filter": "isValid(datum.x)"}],
        "mark": {"type": "rule", "opacity": 0.45, "strokeWidth": 0.6, "strokeDash": [2, 2]},
        "encoding": {"x": x, "y": y, "x2": {"value": "width"}, "y2": {"field": "label_y"}, "color": colour},
    }
    # `containerSize` is the chart's element: a phone leaves a third of it to the labels.
    limit = {"expr": f"min({MAX_LABEL_WIDTH}, (containerSize()[0] || windowSize()[0]) / 3)"}
    texts = {
        "mark": {"type": "text", "align": "left", "dx": 4, "fontSize": 12, "limit": limit},
        "encoding": {
            "x": {"value": "width"},
            "y": y | {"field": "label_y"},
            "text": {"field": "label"},
            "color": colour,
            "tooltip": {"field": "label"},
        },
    }
    spec = {
        "layer": [{"data": {"values": labels}, "layer": [leaders, texts]}, *layers],
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "config": {"axisX": {"labelOverlap": "greedy", "labelSeparation": 10, "format": "~s"}},
    }
    st.vega_lite_chart(spec=spec)
