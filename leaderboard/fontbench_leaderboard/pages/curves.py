"""The training curves page."""

from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from fontbench_leaderboard.board.curves import has_curves, is_validation_curve, read_curves
from fontbench_leaderboard.pages import url_state
from fontbench_leaderboard.pages.chart_labels import COLOURS, build_y_encoding, render_labelled_chart
from fontbench_leaderboard.pages.markup import render_notice
from fontbench_leaderboard.pages.widgets import select_methods, select_table

DASHES = ([1, 0], [8, 4], [2, 3])  # with `COLOURS`, a style for each of `MAX_METHOD_COUNT` methods
MAX_MARKED_POINTS = 30  # per curve


def render_page(results_directory: Path) -> None:
    if not (
        table := select_table(results_directory, lambda table: any(map(has_curves, table.blocks[0].rows)))
    ):
        return
    if not (trained_rows := list(filter(has_curves, table.blocks[0].rows))):
        render_notice("No method in this table has training curves. Choose another table.")
        return
    points = read_curves(select_methods(table, trained_rows))
    points = points[np.isfinite(points["value"].astype(float))]  # a diverged loss cannot be plotted
    if points.empty:
        render_notice("Choose one or more methods that have logged a value.")
        return
    names = sorted(set(points["curve"]), key=lambda name: (not is_validation_curve(name), name))
    curve = url_state.select_one("Curve", "curve", {name: name for name in names}, width=320)
    _render_chart(points[points["curve"] == curve])
    st.caption("Only the validation curves are comparable across methods: the losses are method-specific.")


def _render_chart(points: pd.DataFrame) -> None:
    methods = list(points["method"].unique())
    indices = points["method"].map(methods.index)
    points = points.rename(columns={"method": "label", "images": "x", "value": "y"}).assign(
        colour=[COLOURS[index % len(COLOURS)] for index in indices],
        dash=indices // len(COLOURS) % len(DASHES),
        is_marked=points.groupby(["method", "seed"])["value"].transform("size") <= MAX_MARKED_POINTS,
    )
    x = {"field": "x", "type": "quantitative", "title": "Images seen"}
    y = build_y_encoding(None, points["y"].tolist())
    encoding = {
        "x": x,
        "y": y,
        "color": {"field": "colour", "type": "nominal", "scale": None},
        "detail": [{"field": "label"}, {"field": "seed"}],
        "tooltip": [
            {"field": "label", "title": "Method"},
            {"field": "seed", "title": "Seed"},
            {"field": "x", "title": "Images"},
            {"field": "y", "title": "Value", "format": ".4f"},
        ],
    }
    dash = {"field": "dash", "scale": {"domain": list(range(len(DASHES))), "range": DASHES}, "legend": None}
    marks = [
        {"mark": "line", "encoding": encoding | {"strokeDash": dash}},
        {
            "transform": [{"filter": "datum.is_marked"}],  # a curve of one point has no line
            "mark": {"type": "circle", "opacity": 1, "size": 40},
            "encoding": encoding,
        },
    ]
    last_points = points.sort_values("x", kind="stable").groupby("label").tail(1)
    layer = {"data": {"values": points.to_dict("records")}, "layer": marks}
    render_labelled_chart([layer], last_points.to_dict("records"), x, y)  # type: ignore[arg-type]
