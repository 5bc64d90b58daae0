import errno
import os
import re
import shutil
from pathlib import Path

import huggingface_hub
import pytest
import torch
from safetensors.torch import save_file

from fontbench.errors import UserError
from fontbench.files import compute_file_digest
from fontbench.runtime.pretrained import Pretrained

REVISION = "0" * 40


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """Weights that are in the cache `elsewhere`, and not in this test's."""
    monkeypatch.setenv("FONTBENCH_CACHE", str(tmp_path / "cache"))
    path = Path("elsewhere", "models--test--weights", "snapshots", REVISION, "model.safetensors")
    path.parent.mkdir(parents=True)
    save_file({"bias": torch.ones(1)}, path, {"test": str(tmp_path)})  # unique, as loading is memoised
    return Pretrained("test/weights", REVISION, compute_file_digest(path), 1)


def fail_downloads(monkeypatch, error_number):
    def fail(*_, **__):
        raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)


def test_following_the_offline_advice_loads_the_weights(weights, monkeypatch):
    fail_downloads(monkeypatch, errno.ENETUNREACH)
    with pytest.raises(UserError, match="cannot download test/weights") as error:
        weights.load_tensors()
    assert "preset=smoke" not in str(error.value)
    shutil.copytree("elsewhere", re.search("or copy (.+) from a machine", str(error.value))[1])
    assert weights.load_tensors() == {"bias": torch.ones(1)}


@pytest.mark.parametrize("error_number", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_storage_error_is_not_blamed_on_the_network(weights, monkeypatch, error_number):
    fail_downloads(monkeypatch, error_number)
    with pytest.raises(OSError, match=os.strerror(error_number)):
        weights.load_tensors()


def test_a_file_with_another_checksum_is_refused(weights):
    shutil.copytree("elsewhere", "cache/weights")
    os.truncate(next(Path("cache").rglob("model.safetensors")), 10)
    with pytest.raises(UserError, match="is not the expected test/weights"):
        weights.load_tensors()
