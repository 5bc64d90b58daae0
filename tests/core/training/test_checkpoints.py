from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fontbench.errors import NewerFormatError, UserError
from fontbench.training.checkpoints import load_latest_checkpoint, save_checkpoint

DIRECTORY = Path("checkpoints")


def list_names():
    return [path.name for path in DIRECTORY.iterdir()]


@pytest.mark.parametrize("value", [np.cos(0.5), np.float32(2), np.int64(3), np.bool_(True), np.arange(3.0)])
def test_numpy_values_load(value):
    save_checkpoint(DIRECTORY, 1, {"value": value})
    assert np.array_equal(load_latest_checkpoint(DIRECTORY)["value"], value)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_running_out_of_memory_leaves_the_checkpoint_in_place(monkeypatch, error):
    def raise_error(*_, **__):
        raise error

    save_checkpoint(DIRECTORY, 1, {})
    monkeypatch.setattr(torch, "load", raise_error)
    with pytest.raises(type(error)):
        load_latest_checkpoint(DIRECTORY)
    assert list_names() == ["step-000000001.pt"]


@pytest.mark.parametrize(
    ("state", "error"), [({"value": Path()}, UserError), ({"format": 2}, NewerFormatError)]
)
def test_an_intact_checkpoint_that_cannot_be_loaded_is_refused_and_kept(state, error):
    save_checkpoint(DIRECTORY, 1, state)
    with pytest.raises(error):
        load_latest_checkpoint(DIRECTORY)
    assert list_names() == ["step-000000001.pt"]


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_corrupt_checkpoint_never_loads_other_weights(position, is_truncated):
    with TemporaryDirectory() as name:
        directory = Path(name)
        for step in (1, 2):
            save_checkpoint(directory, step, {"step": step, "weight": torch.full((500,), float(step))})
        data = bytearray((path := max(directory.iterdir())).read_bytes())
        offset = int(position * len(data))
        data[offset] ^= 0xFF
        path.write_bytes(data[:offset] if is_truncated else data)
        loaded = load_latest_checkpoint(directory)
    assert (loaded["weight"] == loaded["step"]).all()
    assert loaded["step"] == 1 or not is_truncated
