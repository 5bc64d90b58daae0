from pathlib import Path

import numpy as np
import pytest

from support.reports import read_ufuc_rows


def test_breakdowns_add_up_to_the_whole(cli, smoke_options):
    cli("run", "model=content", *smoke_options)
    overall = next(row for row in read_ufuc_rows(cli) if row["model"] == "content")
    for by, parts in (("font", ["test5", "test6"]), ("complexity", ["simple", "medium", "complex"])):
        rows = [
            row
            for row in cli("report", "format=csv", f"by={by}").rows
            if (row["model"], row["split"]) == ("content", "UFUC")
        ]
        assert [row[by] for row in rows] == parts
        assert np.mean([float(row["l1"]) for row in rows]) == pytest.approx(float(overall["l1"]), abs=1e-5)


def test_damaged_glyph_scores_are_reported_and_scored_again(cli, smoke_options):
    cli("run", "model=content", *smoke_options)
    expected = cli("report", "by=complexity").out
    (path,) = Path("runs").glob("controls/content-*/scores.csv")
    header, first_row, *rows = (original := path.read_bytes()).splitlines(keepends=True)
    edited_row = first_row.rpartition(b",")[0] + b",9.0\n"
    for content in (
        b"".join([header, edited_row, *rows]),
        b"",
        header,
        original[:-3],
        original[: -len(rows[-1])],
    ):
        path.write_bytes(content)
        assert str(path) in cli.run_expecting_error("report", "by=complexity")
    cli("run", "model=content", *smoke_options)
    assert cli("report", "by=complexity").out == expected
