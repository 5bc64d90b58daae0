import importlib
from pathlib import Path

import pytest


@pytest.fixture
def flow(install_plugin):
    install_plugin("flow", (Path(__file__).parents[1] / "support/flow_plugin.py").read_text(encoding="utf-8"))
    return importlib.import_module("flow")
