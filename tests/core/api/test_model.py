import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import fontbench
from fontbench.results.glyph_archive import GLYPHS, read_glyphs
from fontbench_datasets.fonts.font_file import FontSource
from fontbench_datasets.fonts.render import FaceRenderer
from support.synthetic import build_font


def stack(glyphs):
    return np.stack(list(glyphs.values()))


def test_a_run_generates_the_glyphs_that_were_scored(cli, flow, build_factory, smoke_options):
    cli("run", "model=flow", *smoke_options)
    (directory,) = Path("runs").glob("flow-*")
    benchmark = build_factory("model=flow").benchmark
    task = benchmark.get_tasks("test")[0]
    references = dict(zip(*benchmark.read_references(task.face), strict=True))
    expected = read_glyphs(directory / GLYPHS, task)
    model = fontbench.load_model(directory, precision="float32")
    Path("references").mkdir()
    for character, pixels in references.items():
        Image.fromarray(pixels).save(f"references/{character}.png")
    for source in (references, {c: torch.tensor(p)[None] / 255 for c, p in references.items()}, "references"):
        glyphs = model.generate(source, f"{task.characters} {task.characters}")
        assert "".join(glyphs) == task.characters and glyphs[task.characters[0]].mode == "L"
        np.testing.assert_allclose(stack(glyphs), expected.astype(int), atol=1)

    other_seed = fontbench.load_model(directory, {"generation.seed": 1})
    assert not np.array_equal(stack(other_seed.generate(references, task.characters)), expected)

    font = build_font(Path("style.ttf"))
    rendered = FaceRenderer([FontSource(font)], model.reference_characters).render_glyphs(model.size)
    from_images = model.generate({glyph.character: glyph.pixels for glyph in rendered}, "永龘")
    assert list(from_images) == ["永"]  # from the bundled skeletons, which lack the other
    np.testing.assert_allclose(stack(model.generate(font, "永")), stack(from_images).astype(int), atol=1)
    with_content = fontbench.load_model(directory, content=build_font(Path("rare.ttf"), characters="龘"))
    assert list(with_content.generate(font, "龘")) == ["龘"]
    for source, text, message in (
        (font, "龘", "no content glyph"),
        ("absent", "永", "neither a directory"),
        ([expected[0]], "永", "need their characters"),
        (build_font(Path("latin.ttf"), characters="ab"), "永", "has no glyph"),
    ):
        with pytest.raises(fontbench.UserError, match=message):
            model.generate(source, text)


def test_importing_the_api_loads_no_heavy_library():
    script = "import sys; from fontbench import *; print(sys.modules.keys() & {'torch', 'pandas', 'numpy'})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
