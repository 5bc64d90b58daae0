from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from support.outside_results import score_shifted_truth


@pytest.fixture(scope="module")
def results_directory(tmp_path_factory, smoke_options):
    return score_shifted_truth(tmp_path_factory.mktemp("compare"), smoke_options, ["one", "two"])[0].parent


@pytest.fixture
def compare(cli, results_directory):
    """Returns each font's characters."""

    def run(*options):
        lines = cli("compare", f"results={results_directory}", "replace=true", *options).out.splitlines()
        return dict(line.strip().split(": ") for line in lines[1:])

    return run


def read_pdf(path):
    """The page's width, its text, and its images from the top."""
    (page,) = pypdfium2.PdfDocument(path)
    images = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    pixels = [np.asarray(image.get_bitmap().to_pil().convert("L")) for image in images]
    return page.get_width(), page.get_textpage().get_text_bounded(), pixels


def test_the_pdf_has_the_exact_glyphs_in_the_order_of_models(compare, store):
    characters = compare("out=a.pdf", "models=two,one", "labels=Ours,Theirs", "fonts=test5", "count=3")[
        "test5"
    ]
    _, text, (content, references, second, first, truth) = read_pdf("a.pdf")
    expected = store.faces["test5"].read(characters)
    assert np.array_equal(content, np.hstack(store.get_faces("content")[0].read(characters)))
    assert references.shape == (32, 3 * 32)
    for shift, pixels in enumerate([truth, first, second]):
        assert np.array_equal(pixels, np.hstack(np.roll(expected, shift, 1)))
    assert text.index("Content") < text.index("Ours") < text.index("Theirs") < text.index("Ground truth")
    assert b"Helvetica" not in Path("a.pdf").read_bytes()


def test_the_seed_determines_the_figure(compare):
    first, again, other = (
        compare(f"out={index}.pdf", f"seed={seed}") for index, seed in enumerate((0, 0, 1))
    )
    assert first == again != other
    assert Path("0.pdf").read_bytes() == Path("1.pdf").read_bytes()


def test_named_characters_come_from_both_splits_and_wrap_within_the_text_width(compare):
    seen, unseen = (compare("out=a.pdf", "count=99", f"split={split}")["test5"] for split in ("UFSC", "UFUC"))
    characters = unseen + seen
    assert set(compare("out=a.pdf", f"chars={characters}").values()) == {characters}
    assert read_pdf("a.pdf")[0] <= 6.875 * 72


def test_a_png_of_shipped_rows_needs_no_run(cli):
    cli("compare", "shipped=true", "models=fsfont,redraw", "preset=quick", "out=a.png")
    with Image.open("a.png") as image:
        assert image.width > 16 * 128 and image.height > 5 * 128


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("chars=Ω", "no glyph of Ω; choose chars= from"),
        ("fonts=test55", "did you mean test5"),
        ("fonts=0", "selects no font"),
        ("count=0", "out of range"),
        ("models=three", "unknown model"),
        ("out=a.svg", ".pdf or .png"),
    ],
)
def test_an_invalid_option_is_refused(cli, results_directory, option, message):
    assert message in cli.run_expecting_error("compare", f"results={results_directory}", "out=a.pdf", option)
    assert not list(Path().iterdir())
