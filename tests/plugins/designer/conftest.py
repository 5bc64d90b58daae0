from pathlib import Path

import pytest
from PIL import Image

from fontbench_datasets.starter.unpack import unpack_corner


@pytest.fixture(scope="session")
def render_handwriting():
    """Renders a character in a validation face of the starter pack."""
    face = unpack_corner(None).faces["seto"]
    return lambda character, size=256: Image.fromarray(face.read(character)[0]).resize(
        (size, size), Image.Resampling.BICUBIC
    )


@pytest.fixture
def references_directory(render_handwriting):
    directory = Path("我的 字")
    directory.mkdir()
    for character in "江林永":
        render_handwriting(character).save(directory / f"{character}.png")
    return directory


@pytest.fixture
def skip_fine_tuning(monkeypatch):
    """For tests that do not depend on the glyphs' quality."""
    monkeypatch.setattr("fontbench_redraw.method.fine_tune", lambda renderer, *_: renderer)


@pytest.fixture
def generate(cli, references_directory):
    return lambda *options: cli("generate", f"references={references_directory}", *options)
