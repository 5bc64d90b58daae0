import json


def test_bench_needs_no_corpus_and_reports_every_figure(cli):
    options = "model=fsfont", "model.width=4", "preset=smoke", "data.size=32", "glyphs=20", "steps=2"
    figures = json.loads(cli("bench", *options, "format=json").out)
    assert (figures["size"], figures["generated_glyphs"]) == (32, 20)
    assert (
        min(figures[name] for name in ("generate_glyphs_per_s", "train_images_per_s", "peak_memory_mb")) > 0
    )
    assert 0 < figures["data_share"] < 1
    assert json.loads(cli("bench", "model=content", "format=json").out)["train_images_per_s"] is None
