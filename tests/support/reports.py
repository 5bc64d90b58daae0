"""Writes results with given scores, and reads the rows that `fontbench report` makes of them."""

from pathlib import Path

import numpy as np

from fontbench.config.schema import RECIPES
from fontbench.files import write_record
from fontbench.results.result import Measurement, MethodInfo, ProtocolSummary, Result, Scores

FONT_SCORES = np.linspace(0.1, 0.3, 9)  # fonts differ far more than methods do


def write_result(
    directory,
    model,
    values,
    *,
    protocol="one",
    settings=None,
    metric=None,
    glyphs_sha256="",
    metric_names=("l1",),
    **method_info,
):
    scores = Scores(
        mean=0, low=0, high=0, faces={f"font{index}": float(value) for index, value in enumerate(values)}
    )
    measurement = Measurement(
        label="L1",
        higher_is_better=False,
        settings=settings or {},
        splits={"UFSC": scores, "UFUC": scores},
        **{"options": "NoOptions()"} | (metric or {}),
    )
    result = Result(
        method_info=MethodInfo(
            **{
                "model": model,
                "kind": "method",
                "preset": "quick",
                "recipe": "short",
                "recipe_revision": RECIPES["short"].revision,
            }
            | method_info
        ),
        protocol=ProtocolSummary(
            id=protocol, data="d", faces="test", size=64, content="c", references=100, pairs={"UFUC": 9}
        ),
        metrics=dict.fromkeys(metric_names, measurement),
        glyphs_sha256=glyphs_sha256,
        environment={},
    )
    write_record(Path("runs", directory, "result.json"), result)


def read_ufuc_rows(cli, *options):
    return [row for row in cli("report", "format=csv", *options).rows if row["split"] == "UFUC"]
