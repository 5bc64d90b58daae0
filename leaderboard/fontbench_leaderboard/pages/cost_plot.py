"""The plot of quality against cost."""

from itertools import cycle
from typing import Any

import streamlit as st

from fontbench.results.table import Column, Table
from fontbench_leaderboard.board.collection import is_control
from fontbench_leaderboard.board.costs import compute_cost, get_hardware_suffixes
from fontbench_leaderboard.pages import url_state
from fontbench_leaderboard.pages.chart_labels import COLOURS, Spec, build_y_encoding, render_labelled_chart
from fontbench_leaderboard.pages.widgets import format_method

COST_TITLES = {
    "minutes": "Training minutes",
    "images": "Training images",
    "parameters": "Parameters",
    "glyphs_per_second": "Glyphs per second",
}
MAX_LABELLED_POINTS = 30
CONTROL_COLOUR = "#736e66"


def _build_points(table: Table, column: Column, cost_name: str) -> tuple[list[Spec], list[Spec]]:
    """The methods that have this cost, and the controls."""
    methods, controls, rows = [], [], table.blocks[0].rows
    suffixes = get_hardware_suffixes(rows)
    colours = dict(zip(suffixes, cycle(COLOURS)))
    for row in rows:
        if not (cell := row.cells.get(column.name)):
            continue
        cost, estimate = compute_cost(row), cell.estimate
        label = format_method(row) + suffixes.get(cost.hardware, "")
        point = {"label": label, "y": estimate.mean, "low": estimate.low, "high": estimate.high}
        if is_control(row):
            controls.append(point | {"colour": CONTROL_COLOUR})
        elif value := getattr(cost, cost_name):
            colour = colours.get(cost.hardware, CONTROL_COLOUR)
            methods.append(point | {"x": value, "hardware": cost.hardware or "not stated", "colour": colour})
    return methods, controls


def render_cost_plot(table: Table, column: Column) -> None:
    """`table` is sorted by `column`, so the best rows get the labels."""
    st.subheader("Quality against cost", anchor=False)
    cost_name = url_state.select_one(
        "Cost", "cost", {name: name for name in COST_TITLES}, COST_TITLES.__getitem__
    )
    methods, controls = _build_points(table, column, cost_name)
    if not methods:
        st.caption("No row has this cost. Choose another.")
        return
    # A control far outside the methods' range would compress the y axis.
    bounds = [point[key] for point in methods for key in ("low", "y", "high") if point[key] is not None]
    margin = (max(bounds) - min(bounds)) / 2
    controls = [point for point in controls if min(bounds) - margin <= point["y"] <= max(bounds) + margin]
    y = build_y_encoding(
        column.label, [*bounds, *(point["y"] for point in controls)], is_reversed=not column.higher_is_better
    )
    scale = {"type": "log", "padding": 20, "nice": False}
    x = {"field": "x", "type": "quantitative", "title": COST_TITLES[cost_name], "scale": scale}
    colour = {"field": "colour", "type": "nominal", "scale": None}
    tooltip = [
        {"field": "label", "title": "Method"},
        {"field": "y", "title": column.label, "format": ".3f"},
        {"field": "x", "title": x["title"], "format": ",.1~f"},
        {"field": "hardware", "title": "Hardware"},
    ]
    control_layer = {
        "data": {"values": controls},
        "mark": {"type": "rule", "strokeDash": [6, 4], "color": CONTROL_COLOUR},
        "encoding": {"y": y},
    }
    interval_layer = {
        "mark": {"type": "rule", "opacity": 0.3},
        "encoding": {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}, "color": colour},
    }
    point_layer = {
        "mark": {"type": "circle", "opacity": 1, "size": 80},
        "encoding": {"x": x, "y": y, "tooltip": tooltip, "color": colour},
    }
    layers: list[dict[str, Any]] = [
        control_layer,
        {"data": {"values": methods}, "layer": [interval_layer, point_layer]},
    ]
    render_labelled_chart(layers, [*methods[:MAX_LABELLED_POINTS], *controls], x, y)
    st.caption(
        "Higher on the plot is better. Bars are 95% intervals, and dashed lines are controls. "
        "Each colour is one type of hardware, numbered as in the table: times are comparable only within it."
    )
