import pytest
import torch

from fontbench.errors import UserError
from fontbench.runtime import distributed
from fontbench.runtime.device import Hardware


@pytest.fixture
def mock_machine(monkeypatch):
    def configure(accelerator, device_count, rank=0, world_size=1):
        device = accelerator and torch.device(accelerator)
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: device)
        monkeypatch.setattr(torch.accelerator, "device_count", lambda: device_count)
        monkeypatch.setattr(torch.accelerator, "set_device_index", lambda _: None)
        monkeypatch.setattr(distributed, "get_local_rank", lambda: rank)
        monkeypatch.setattr(distributed, "get_world_size", lambda: world_size)

    return configure


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ((None, 0), "cpu"),
        (("mps", 1), "mps"),
        (("mps", 1, 1, 2), "cpu"),
        (("cuda", 2), "cuda:0"),
        (("cuda", 2, 1, 2), "cuda:1"),
    ],
)
def test_the_default_device(mock_machine, machine, expected):
    mock_machine(*machine)
    assert str(Hardware.select("auto", "float32").device) == expected


@pytest.mark.parametrize(
    ("machine", "requested", "message"),
    [
        (("cuda", 2), "cuda:2", "choose from: cuda:0, cuda:1, cpu$"),
        (("cuda", 2, 2, 3), "auto", "more processes than this machine's 2 GPUs"),
        (("cuda", 2, 1, 2), "cuda:0", "use trainer.device=cpu or cuda$"),
        (("mps", 1, 0, 2), "mps", "use trainer.device=cpu$"),
        (("mps", 1, 0, 2), "cuda", "use trainer.device=cpu$"),
    ],
)
def test_an_error_lists_only_devices_that_would_be_accepted(mock_machine, machine, requested, message):
    mock_machine(*machine)
    with pytest.raises(UserError, match=message):
        Hardware.select(requested, "float32")
