import pytest

from fontbench_datasets.starter.unpack import unpack_corner
from support.metrics import TEXT


@pytest.fixture(scope="session")
def glyphs():
    faces = unpack_corner(None).faces
    return faces["noto-sans-sc-400"].read(TEXT), faces["noto-serif-sc-900"].read(TEXT)
