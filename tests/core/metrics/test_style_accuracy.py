import pytest


@pytest.mark.slow
def test_real_glyphs_get_high_style_accuracy_and_zero_fid(cli):
    options = "preset=smoke", "references=8", "scored=5"
    cli("data", "export", "out=kit", "truth=true", *options)
    cli("score", "predictions=kit/truth", "name=truth", "metrics=fid,style_accuracy", *options)
    rows = {row["model"]: row for row in cli("report", "format=csv").rows if row["split"] == "UFUC"}
    assert float(rows["truth"]["style_accuracy"]) == float(rows["truth"]["real_style_accuracy"]) >= 0.9
    assert float(rows["content"]["style_accuracy"]) == 0.5
    assert float(rows["truth"]["fid"]) < 0.01 < float(rows["content"]["fid"])
    assert "inception_v3.tv_in1k sha256:" in cli("report", "format=json").out
