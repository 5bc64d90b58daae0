from pathlib import Path

import pytest

from fontbench.results.result import read_result
from support.reports import FONT_SCORES, read_ufuc_rows, write_result


@pytest.mark.parametrize("content", ["", "[1]", '{"format": 1}', '{"format": 99}'])
def test_a_damaged_result_is_named_and_skipped(cli, content):
    write_result("good", "m", FONT_SCORES)
    Path("runs/bad").mkdir()
    Path("runs/bad/result.json").write_text(content)
    outcome = cli("report")
    assert "bad/result.json" in outcome.err
    assert "m (short)" in outcome.out


def test_a_stored_result_of_format_2_gives_its_stored_interval(cli):
    directory = Path(__file__).parents[2] / "assets/stored/result-2"
    (row,) = read_ufuc_rows(cli, f"results={directory}")
    scores = read_result(directory).metrics["l1"].splits["UFUC"]
    assert (row["given"], row["init"], row["generation"]) == ("3 T", "fsfont", "model.steps=4")
    assert (float(row["l1_low"]), float(row["l1_high"])) == pytest.approx((scores.low, scores.high))
