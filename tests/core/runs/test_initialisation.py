import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from fontbench.results.result import WEIGHTS, read_result
from fontbench.runs.contamination import TRAINING_DATA


def run_and_find_directory(cli, *options):
    return Path(cli("run", *options).err.partition("Run directory: ")[2].splitlines()[0])


def test_a_finished_run_continues_with_its_options_and_new_batches(cli, probe, run_directory):
    first_batch_seed = probe.seen["training"][0].random.bit_generator.seed_seq.entropy[0]
    continued = run_and_find_directory(cli, f"init={run_directory}", "trainer.images=1.6e1")
    assert probe.seen["training"][1].random.bit_generator.seed_seq.entropy[0] != first_batch_seed
    first, second = read_result(run_directory), read_result(continued)
    assert second.protocol == first.protocol and second.metrics.keys() == first.metrics.keys()
    assert second.method_info.init == run_directory.name.replace("-seed0", "")
    assert (second.method_info.training.images, second.method_info.outside_data) == (32 + 16, "")
    assert load_file(continued / WEIGHTS)["steps"] == 8 + 4

    assert run_and_find_directory(cli, f"config={continued}/config.yaml") == continued
    assert len(probe.seen["training"]) == 2
    shutil.rmtree(run_directory)
    cli("evaluate", f"run={continued}")
    assert read_result(continued).method_info.init == second.method_info.init


def test_a_run_without_a_record_of_its_training_data_continues(cli, run_directory):
    (run_directory / TRAINING_DATA).unlink()
    continued = run_and_find_directory(cli, f"init={run_directory / WEIGHTS}")
    assert read_result(continued).method_info.outside_data == ""


def test_a_bare_file_starts_a_run_whose_training_data_is_unknown(cli, run_directory, smoke_options):
    tensors = {name: torch.ones_like(tensor) for name, tensor in load_file(run_directory / WEIGHTS).items()}
    save_file(tensors, "mine.safetensors")
    options = "model=probe", *smoke_options, "init=mine.safetensors", "recipe.rate=0"
    directory = run_and_find_directory(cli, *options)
    method_info = read_result(directory).method_info
    assert (method_info.init, method_info.outside_data) == ("mine.safetensors", "unknown")
    assert load_file(directory / WEIGHTS)["layers.0.weight"].eq(1).all()

    save_file({name: 2 * tensor for name, tensor in tensors.items()}, "mine.safetensors")
    assert run_and_find_directory(cli, *options) != directory


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["model=probe", "init=absent"], "init=absent does not exist"),
        (["model=probe", "init=site"], "has no weights.safetensors"),
        (["model=probe", "init=site/probe.py"], "is not a safetensors file"),
        (["model=probe", "init=other.safetensors"], "is from another model or config"),
        (["model=blank", "init=other.safetensors"], "init= needs a trainable model"),
        (["init=other.safetensors"], "name a model"),
    ],
)
def test_unusable_weights_are_refused_before_a_run_is_created(cli, probe, smoke_options, options, message):
    save_file({"other": torch.ones(1)}, "other.safetensors")
    assert message in cli.run_expecting_error("run", *smoke_options, *options)
    assert not Path("runs").exists()
