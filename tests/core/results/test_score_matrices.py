from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from fontbench.files import write_record
from fontbench.results.formats import escape_spreadsheet_text
from fontbench.results.glyph_scores import write_glyph_scores
from fontbench.results.result import read_result
from fontbench.results.score_matrices import add_statistics
from support.reports import read_ufuc_rows, write_result

DIRECTORY = Path("runs/a")
FONTS, CHARACTERS = ["=a", "'b", 'c,,"d",', "NA", "永 #1"], '永,"#=N'


@pytest.fixture
def result():
    """All fonts have the same mean, and characters differ. It has no residuals, like a result of format 1."""
    write_result("a", "m", [0.3])
    stored = read_result(DIRECTORY)
    scores = msgspec.structs.replace(stored.metrics["l1"].splits["UFUC"], faces=dict.fromkeys(FONTS, 0.3))
    values = [0.1, 0.2, np.nan, 0.3, 0.4, 0.5]
    rows = [
        (escape_spreadsheet_text(font), "UFUC", escape_spreadsheet_text(character), index, value)
        for font in [*FONTS, "infinite"]
        for index, (character, value) in enumerate(zip(CHARACTERS, values, strict=True))
    ]
    table = pd.DataFrame(rows, columns=["font", "split", "character", "complexity", "l1"])
    table.loc[len(table) - 1, "l1"] = np.inf
    write_glyph_scores(DIRECTORY, table)
    result = msgspec.structs.replace(
        stored,
        protocol=msgspec.structs.replace(stored.protocol, pairs={"UFUC": len(rows)}),
        metrics={"l1": msgspec.structs.replace(stored.metrics["l1"], splits={"UFUC": scores})},
    )
    write_record(DIRECTORY / "result.json", result)
    return result


def test_stored_residuals_give_the_interval_of_the_glyph_scores(cli, result):
    (from_glyph_scores,) = read_ufuc_rows(cli)
    (glyph_scores := DIRECTORY / "scores.csv").rename("moved.csv")
    assert read_ufuc_rows(cli)[0]["l1_low"] == ""
    assert "omit the sample of characters" in cli("report").out

    Path("moved.csv").rename(glyph_scores)
    write_record(DIRECTORY / "result.json", updated := add_statistics(DIRECTORY, result))
    glyph_scores.unlink()
    low = updated.metrics["l1"].splits["UFUC"].low
    assert float(read_ufuc_rows(cli)[0]["l1_low"]) == low == pytest.approx(float(from_glyph_scores["l1_low"]))
    assert low < 0.2
    assert "omit the sample of characters" not in cli("report").out


@pytest.mark.usefixtures("result")
def test_bands_follow_the_complexity(cli):
    assert [float(row["l1"]) for row in read_ufuc_rows(cli, "by=complexity")] == pytest.approx(
        [0.15, 0.3, 0.45]
    )
