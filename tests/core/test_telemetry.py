import os
import subprocess
import sys
from pathlib import Path

import pytest

OPT_OUTS = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY", "DO_NOT_TRACK", "CI")


def run_with_empty_home(code):
    """Returns the files that `code` leaves in the home directory of a user who set no opt-out."""
    home = Path("home").absolute()
    home.mkdir()
    environment = {k: v for k, v in os.environ.items() if k not in OPT_OUTS and not k.startswith("XDG_")}
    # The assertion comes first, so that a regression fails before any telemetry starts.
    prelude = "import os, fontbench; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1';"
    subprocess.run([sys.executable, "-c", prelude + code], env=environment | {"HOME": str(home)}, check=True)
    return [path for path in home.rglob("*") if path.is_file()]


def test_importing_fontbench_disables_the_telemetry_of_its_dependencies():
    code = "from huggingface_hub import constants; assert constants.HF_HUB_DISABLE_TELEMETRY"
    assert run_with_empty_home(code) == []


@pytest.mark.slow
def test_onnx_runtime_writes_no_device_id_and_queues_no_event():
    assert run_with_empty_home("from fontbench.glyphs.ocr import OcrModel; OcrModel()") == []
