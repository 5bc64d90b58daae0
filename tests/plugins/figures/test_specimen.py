from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image

from fontbench.glyphs.grid import MARGIN


def test_a_specimen_holds_the_generated_glyphs_in_order(cli, get_run_directory, load_run, text):
    Path("poem.txt").write_text(f"{text[1]}한{text[0]}\r\n", encoding="utf-8-sig", newline="")
    outcome = cli(
        "specimen", f"run={get_run_directory('full')}", "file=poem.txt", "fonts=test5", "references=2"
    )
    assert "no content glyph for 한" in outcome.err
    second, first = load_run("full", reference_count=2).generate_glyphs("test5", text[1] + text[0])
    with Image.open("specimen.png") as image:
        line = np.asarray(image)[MARGIN:-MARGIN, -MARGIN - 96 : -MARGIN]
    assert np.array_equal(line, np.hstack([second, np.full_like(first, 255), first]))


def test_a_specimen_keeps_the_texts_punctuation(cli, get_run_directory, text):
    outcome = cli("specimen", f"run={get_run_directory('full')}", f"text={text[0]}。", "fonts=test5")
    assert "no content glyph" not in outcome.err
    with Image.open("specimen.png") as image:
        ink = np.asarray(image)[MARGIN:-MARGIN, -MARGIN - 32 : -MARGIN] < 200
    assert ink.sum() == ink[16:, :16].sum() > 0
    assert "no content glyph for 。" in cli.run_expecting_error(
        "specimen", f"run={get_run_directory('full')}", "text=。", "out=b.png"
    )


def test_a_long_specimen_fills_several_pages(cli, get_run_directory, text):
    options = f"run={get_run_directory('full')}", f"text={text * 20}", "columns=2"
    cli("specimen", *options, "out=a.pdf")
    assert len(pypdfium2.PdfDocument("a.pdf")) == 3
    cli("specimen", *options, "mix=true")
    assert sorted(path.name for path in Path().glob("*.png")) == ["specimen-1.png", "specimen-2.png"]
    assert "replace=true" in cli.run_expecting_error("specimen", *options, "mix=true")
    assert "the limit is" in cli.run_expecting_error("specimen", options[0], f"text={text * 70_000}")
