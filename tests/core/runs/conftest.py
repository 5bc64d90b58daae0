from pathlib import Path

import pytest


@pytest.fixture
def run_directory(cli, probe, smoke_options):
    cli("run", "model=probe", *smoke_options)
    return next(Path("runs").glob("probe-*"))
