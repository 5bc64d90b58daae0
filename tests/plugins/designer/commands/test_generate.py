import socket
from pathlib import Path

import numpy as np
import pytest
import torch
from fontTools.pens.areaPen import AreaPen
from fontTools.ttLib import TTFont
from fontTools.ufoLib import UFOReader
from playwright.sync_api import expect
from scipy.ndimage import label

from fontbench.glyphs.ocr import OcrModel
from fontbench.inference.generation import generate_glyphs
from fontbench.plugins.registry import get_registry
from fontbench_designer import generation
from fontbench_designer.input.user_glyphs import read_user_glyphs
from fontbench_redraw.method import Redraw
from support.font_checks import assert_passes_ots
from support.photos import compute_iou, rasterize_font_glyph
from support.synthetic import CHARACTERS, HANGUL_MODELS


def test_a_font_is_generated_offline_from_a_few_images(generate, references_directory, monkeypatch):
    with monkeypatch.context() as offline:
        offline.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a network connection"))
        offline.setenv("FONTBENCH_CACHE", "empty")
        outcome = generate("out=<b>手.ttf", "text=一口回国沐龟赢𠮷")
    assert "cannot generate 𠮷" in outcome.err
    assert "content=" in outcome.err
    assert_passes_ots("<b>手.ttf")
    font = TTFont("<b>手.ttf")
    assert set("江林永一口回国沐龟赢 ，。？！“”《》\u3000") <= set(map(chr, font.getBestCmap()))
    assert ord("𠮷") not in font.getBestCmap()
    assert font["OS/2"].ulCodePageRange1 >> 18 & 1
    assert font["OS/2"].usWinAscent >= font["head"].yMax
    assert font["name"].getBestFamilyName() == "<b>手"
    assert font["name"].getDebugName(6).isascii()
    assert "OFL-1.1" in outcome.out.splitlines()[-1]
    assert "PERMISSION & CONDITIONS" in font["name"].getDebugName(13)

    images = {
        character: rasterize_font_glyph("<b>手.ttf", character, 128) for character in "江林永一口回国沐。"
    }
    assert [label(images[character] > 127)[1] for character in "口回。"] == [2, 3, 2]
    assert 54 < np.flatnonzero((images["一"] < 128).any(1)).mean() < 74
    assert [text for text, _ in OcrModel().read(np.stack([images[c] for c in "回国沐"]))] == list("回国沐")
    user_glyphs = read_user_glyphs(references_directory)
    for character, reference in zip(
        user_glyphs.reference_characters, user_glyphs.render_references(128), strict=True
    ):
        assert compute_iou(images[character], reference) > 0.95


@pytest.mark.browser
@pytest.mark.usefixtures("skip_fine_tuning")
def test_the_proof_page_embeds_the_font_and_lists_problems(generate, new_page):
    generate("out=<b>手.ttf", "text=沐龟𠮷")
    page = new_page()
    page.goto(Path("<b>手.ttf.html").absolute().as_uri())
    expect(page.locator("h1")).to_have_text("<b>手")
    expect(page.locator(".warning")).to_contain_text("𠮷")
    expect(page.locator("#uncovered")).to_contain_text("龟")
    expect(page.locator("#uncovered")).not_to_contain_text("沐")
    assert page.evaluate("document.fonts.load('20px proof', '沐').then(fonts => fonts[0].status)") == "loaded"


@pytest.mark.usefixtures("skip_fine_tuning")
@pytest.mark.slow
def test_woff2_and_ufo_hold_the_same_glyphs(generate):
    generate("out=a.woff2", "text=国", "licence=arphic")
    generate("out=a.ufo", "text=口")
    generate("out=a.ufo", "text=国", "licence=arphic", "replace=true")
    assert_passes_ots("a.woff2")
    woff2, ufo = TTFont("a.woff2"), UFOReader("a.ufo").getGlyphSet()
    assert "ARPHIC PUBLIC LICENSE" in woff2["name"].getDebugName(13)
    assert "uni53E3" not in ufo
    woff2.getGlyphSet()[woff2.getBestCmap()[ord("国")]].draw(woff2_pen := AreaPen())
    ufo["uni56FD"].draw(ufo_pen := AreaPen())
    assert ufo_pen.value == pytest.approx(-woff2_pen.value, rel=0.01)
    assert ufo_pen.value > 0
    assert sorted(path.name for path in Path().glob("*a.*")) == [
        "a.ufo",
        "a.ufo.html",
        "a.woff2",
        "a.woff2.html",
    ]


@pytest.mark.usefixtures("skip_fine_tuning")
def test_a_blank_glyph_is_reported_and_omitted(generate, monkeypatch):
    original_generate = Redraw.generate

    def generate_with_faults(self, state, characters):
        images = original_generate(self, state, characters.replace("赢", "口").replace("木", "大"))
        images[characters.index("沐")] = 1
        return images

    monkeypatch.setattr(Redraw, "generate", generate_with_faults)
    assert "omitted these blank glyphs: 沐" in generate("out=a.ttf", "text=国沐赢木").err
    assert ord("沐") not in TTFont("a.ttf").getBestCmap()
    problem_section = Path("a.ttf.html").read_text(encoding="utf-8").partition("<h2>Sample")[0]
    assert "omitted from the font: 沐" in problem_section
    assert "赢 merged" in problem_section
    assert "木 →" in problem_section
    assert "国" not in problem_section.partition("</style>")[2]


METHODS = [
    name
    for name, entry in get_registry().generators.items()
    if not entry.control and name not in HANGUL_MODELS
]


@pytest.mark.parametrize(
    "model", [pytest.param(name, marks=() if name == "fsfont" else pytest.mark.slow) for name in METHODS]
)
def test_a_run_of_any_method_generates_a_font_beyond_its_data_set(
    cli, generate, smoke_options, monkeypatch, model
):
    cli("run", f"model={model}", *smoke_options, "trainer.images=8", "trainer.previews=0", "metrics=none")
    (run_directory,) = Path("runs").glob(f"{model}-*")
    outputs = {}

    def generate_with_full_contrast(generator, state, characters, hardware):
        """After two steps of training, an output may be too faint to trace."""
        images = generate_glyphs(generator, state, characters, hardware)
        for character, image in zip(characters, images, strict=True):
            assert np.ptp(image) > 0, f"the image of {character} is uniform"
            image[:] = np.where(image <= np.quantile(image, 0.3), 0, 255)
            outputs[character] = image
        return images

    monkeypatch.setattr(generation, "generate_glyphs", generate_with_full_contrast)
    monkeypatch.setattr("fontbench_designer.pipeline.match_generated_size", lambda outlines, _: outlines)
    characters = f"赢{CHARACTERS[0]}"
    generate("out=a.ttf", f"run={run_directory}", f"text={characters}")
    assert set(characters) <= set(map(chr, TTFont("a.ttf").getBestCmap()))
    for character in characters:
        assert (
            compute_iou(rasterize_font_glyph("a.ttf", character, len(outputs[character])), outputs[character])
            > 0.8
        )


@pytest.mark.usefixtures("skip_fine_tuning")
def test_a_font_of_only_blank_glyphs_is_an_error(cli, references_directory, monkeypatch):
    monkeypatch.setattr(Redraw, "generate", lambda *_: torch.ones(1, 1, 128, 128))
    options = f"references={references_directory}", "out=a.ttf", "text=国"
    assert "every generated glyph is blank" in cli.run_expecting_error("generate", *options, status=1)
    assert not list(Path().glob("a.*"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["out=kept.ttf"], "replace=true"),
        (["out=directory.ufo", "replace=true"], "is a directory"),
        (["out=directory.ufo"], "is a directory"),
        (["out=a.png"], "ending in .ttf"),
        (["out=a.otf"], "TrueType outlines"),
        (["out=a.ttf", "text=𠮷"], "cannot generate 𠮷"),
        (["out=a.ttf", "licence=MIT"], "OFL-1.1"),
        (["out=a.ttf", "run=directory.ufo"], "config.yaml"),
        (["out=a.ttf", "text=𠮷", "content=kept.ttf"], "not a readable font"),
    ],
)
def test_invalid_options_write_nothing(cli, references_directory, options, cause):
    Path("kept.ttf").write_text("existing")
    Path("directory.ufo").mkdir()
    assert cause in cli.run_expecting_error("generate", f"references={references_directory}", *options)
    assert Path("kept.ttf").read_text() == "existing"
    assert not list(Path().glob("a.*"))
