"""A trained generator on disk: safetensors, with the record of its training in the header."""

from pathlib import Path

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from fontbench.errors import UserError, format_truncated_list
from fontbench.files import decode_record, write_bytes
from fontbench.results.result import TrainingInfo


def count_parameters(generator: nn.Module) -> int:
    return sum(parameter.numel() for parameter in generator.parameters())


def write_weights(path: Path, generator: nn.Module, training: TrainingInfo) -> None:
    tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in generator.state_dict().items()}
    write_bytes(path, save(tensors, {"training": msgspec.json.encode(training).decode()}))


def load_weights(path: Path, generator: nn.Module) -> TrainingInfo:
    if not path.is_file():
        raise UserError(f"{path.parent} has not finished training; repeat its `fontbench run` to resume")
    if (training := load_tensors(path, generator)) is None:
        raise UserError(f"{path} has no training record, so fontbench did not write it")
    return training


def load_tensors(path: Path, generator: nn.Module) -> TrainingInfo | None:
    """Loads any safetensors file of its state dict. Returns its training record, if it has one."""
    try:
        with safe_open(path, "pt") as file:
            record = (file.metadata() or {}).get("training")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError:
        raise UserError(
            f"{path} is damaged, or is not a safetensors file; restore it, "
            "or delete it and repeat its `fontbench run`"
        ) from None
    try:
        generator.load_state_dict(tensors)
    except RuntimeError:
        expected = {name: tensor.shape for name, tensor in generator.state_dict().items()}
        actual = {name: tensor.shape for name, tensor in tensors.items()}
        if not (mismatched := sorted(dict(expected.items() ^ actual.items()))):
            raise
        raise UserError(
            f"{path} is from another model or config: it differs from this {type(generator).__name__} "
            f"in the tensors {format_truncated_list(mismatched, 3)}"
        ) from None
    return None if record is None else decode_record(record, TrainingInfo, path)
