from pathlib import Path

import msgspec
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from fontbench.errors import NewerFormatError, UserError
from fontbench.inference.weights import load_weights, write_weights
from fontbench.results.result import TrainingInfo

PATH = Path("weights.safetensors")
TRAINING = TrainingInfo(images=8, seconds=1, hardware="cpu", loss_networks=[], trained_with_pairs=False)


def test_weights_and_their_training_record_are_restored():
    source, target = nn.Linear(2, 3), nn.Linear(2, 3)
    write_weights(PATH, source, TRAINING)
    assert load_weights(PATH, target) == TRAINING
    assert torch.equal(source.weight, target.weight)


def test_a_newer_format_is_refused():
    write_weights(PATH, nn.Linear(2, 3), msgspec.structs.replace(TRAINING, format=99))
    with pytest.raises(NewerFormatError):
        load_weights(PATH, nn.Linear(2, 3))


def test_weights_of_another_network_name_the_tensors_that_differ():
    write_weights(PATH, nn.Linear(2, 3), TRAINING)
    with pytest.raises(UserError, match=r"from another model .* tensors weight$"):
        load_weights(PATH, nn.Linear(4, 3))


def test_only_an_unreadable_file_is_called_damaged():
    save_file(nn.Linear(2, 3).state_dict(), PATH)
    with pytest.raises(UserError, match="has no training record"):
        load_weights(PATH, nn.Linear(2, 3))
    PATH.write_bytes(b"not weights")
    with pytest.raises(UserError, match="is damaged"):
        load_weights(PATH, nn.Linear(2, 3))
