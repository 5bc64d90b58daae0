from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import fontbench
from fontbench.results.glyph_archive import GLYPHS, read_glyphs
from support.synthetic import CHARACTERS, render_glyph

TEXT = CHARACTERS[:3]
GENERATED = np.stack([render_glyph(character, 1, 32) // 2 + 127 for character in TEXT]) | 1
GENERATED[:, 16, 8:24] = 0
TRUTH = np.stack([render_glyph(character, 2, 32) for character in TEXT])
L1 = np.abs(GENERATED / 255 - TRUTH / 255).mean((1, 2))
ENCODINGS = {
    "uint8": lambda pixels: pixels,
    "uint16": lambda pixels: pixels.astype(np.uint16) * 257,
    "int64": lambda pixels: pixels.astype(np.int64),
    "unit floats": lambda pixels: pixels / 255,
    "signed floats": lambda pixels: pixels / 127.5 - 1,
    "floats to 255": lambda pixels: pixels.astype(np.float32),
    "uint8 tensor": lambda pixels: torch.tensor(pixels)[:, None],
    "tensor with gradients": lambda pixels: (torch.tensor(pixels) / 255).requires_grad_(),
    "channels first": lambda pixels: torch.tensor(pixels)[:, None].expand(-1, 3, -1, -1),
    "channels last": lambda pixels: pixels[..., None].repeat(3, -1),
    "list of batches of one": lambda pixels: list(torch.tensor(pixels)[:, None, None]),
    "PIL": lambda pixels: [Image.fromarray(glyph).convert("RGB") for glyph in pixels],
    "PIL floats": lambda pixels: [Image.fromarray(np.float32(glyph / 255)) for glyph in pixels],
    "ink as alpha": lambda pixels: np.stack([0 * pixels] * 3 + [255 - pixels], -1),
    "by character": lambda pixels: dict(zip(TEXT, pixels, strict=True)),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_scores(encoding):
    encode = ENCODINGS[encoding]
    for pair in ((encode(GENERATED), TRUTH), (GENERATED, encode(TRUTH))):
        assert list(fontbench.compute_metrics(*pair, ["l1"])["l1"]) == pytest.approx(L1, abs=1e-6)


def test_single_images_files_and_directories():
    for name, pixels in (("generated", GENERATED), ("truth", TRUTH)):
        Path(name).mkdir()
        for character, glyph in zip(TEXT, pixels, strict=True):
            Image.fromarray(glyph).save(f"{name}/{character}.png")
    scores = fontbench.compute_metrics(
        "generated", dict(zip(TEXT[::-1], TRUTH[::-1], strict=True)), "ssim,l1"
    )
    assert list(scores) == ["ssim", "l1"] and list(scores["l1"][list(TEXT)]) == pytest.approx(L1)
    colour = torch.tensor(GENERATED[:1]).expand(3, -1, -1)
    for image in (GENERATED[0], colour, colour.bfloat16()):
        (l1,) = fontbench.compute_metrics(image, f"truth/{TEXT[0]}.png")["l1"]
        assert l1 == pytest.approx(L1[0])


@given(st.integers(5, 700), st.integers(5, 700))
def test_images_of_any_size_are_padded_and_resized(width, height):
    truth = Image.new("L", (max(width, height),) * 2, 255)
    scores = fontbench.compute_metrics(np.ones((height, width)), truth, ["l1", "ssim"])
    assert scores.to_numpy().tolist() == [[0, pytest.approx(1)]]


def test_a_resized_or_inverted_copy_scores_as_the_original():
    large = GENERATED.repeat(4, 1).repeat(4, 2)
    assert fontbench.compute_metrics(large, GENERATED)["l1"].max() < 0.02
    scores = fontbench.compute_metrics(255 - GENERATED, 255 - TRUTH, background="black")
    assert list(scores["l1"]) == pytest.approx(L1)


@pytest.mark.parametrize(
    ("generated", "metrics", "message"),
    [
        (GENERATED[:2], "l1", "generated has 2 images, and truth has 3"),
        (GENERATED * np.nan, "l1", "NaN"),
        (GENERATED / 50 - 2, "l1", "scale them"),
        (255 - GENERATED, "l1", "look white on black"),
        (np.ones((3, 7, 8, 9)), "l1", "has shape"),
        ([], "l1", "holds no image"),
        (None, "l1", "is a NoneType"),
        ({"永和": GENERATED[0]}, "l1", "one character"),
        (GENERATED, "lpip", "did you mean lpips"),
        (GENERATED, "style_accuracy", "needs the references"),
    ],
)
def test_bad_input_is_named(generated, metrics, message):
    with pytest.raises(fontbench.UserError, match=message):
        fontbench.compute_metrics(generated, TRUTH, metrics)


def test_scores_and_results_are_those_of_the_command_line(cli, build_factory, smoke_options):
    cli("run", "model=content", *smoke_options)
    benchmark = build_factory("model=content").benchmark
    task, directory = benchmark.get_tasks("test")[0], next(Path("runs/controls").glob("content-*"))
    scores = fontbench.compute_metrics(read_glyphs(directory / GLYPHS, task), benchmark.read_truth(task))
    expected = pd.read_csv(directory / "scores.csv")[: len(scores)]
    np.testing.assert_allclose(scores[["l1", "ssim"]], expected[["l1", "ssim"]], atol=1e-4)

    results, rows = fontbench.load_results("runs"), cli("report", "format=csv").rows
    assert list(results["l1"]) == pytest.approx([float(row["l1"]) for row in rows])
    assert "fsfont" in set(fontbench.load_results(shipped=True, models=["fsfont"])["model"])
