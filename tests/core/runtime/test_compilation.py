"""Compiled networks against eager ones, and the decision to compile."""

from copy import deepcopy

import pytest
import torch
from torch import nn
from torch._dynamo.utils import counters

from fontbench.errors import UserError
from fontbench.runs.training import build_train_state
from fontbench.runtime import compilation
from fontbench.runtime.compilation import compile_networks, find_missing_requirement, should_compile
from fontbench.toolbox.adversarial import compute_r1_penalty
from fontbench.toolbox.blocks import ConvBlock

needs_compiler = pytest.mark.skipif(
    bool(find_missing_requirement(torch.device("cpu"))), reason="needs a C++ compiler"
)


def build_block():
    return nn.Sequential(ConvBlock(4, 4, "learned instance", "down"))


def count_graphs():
    return counters["stats"]["unique_graphs"]


@pytest.mark.slow
@needs_compiler
def test_compiled_training_agrees_and_leaves_odd_batches_and_penalties_eager():
    eager, x = build_block(), 50 + torch.randn(4, 4, 8, 8)
    compiled, initial_count = deepcopy(eager), count_graphs()
    compile_networks(compiled, 4)
    for network in (eager, compiled):
        leaf = x.clone().requires_grad_()
        loss = (
            network(x).square().mean()
            + network(x[:3]).mean()
            + compute_r1_penalty(network(leaf).square().mean(), leaf)
        )
        loss.backward()
    assert count_graphs() == initial_count + 1
    torch.testing.assert_close(
        *([w.grad for w in module.parameters()] for module in (compiled, eager)), atol=1e-4, rtol=1e-4
    )


@pytest.mark.slow
@needs_compiler
@torch.no_grad()
def test_frozen_networks_and_their_copies_each_use_their_own_weights():
    eager, x = nn.ModuleList([build_block(), build_block()]).eval(), torch.randn(4, 4, 8, 8)
    compiled, initial_count = deepcopy(eager), count_graphs()
    compile_networks(compiled, 4, frozen=True)
    for network, expected in zip(compiled, eager, strict=True):
        torch.testing.assert_close(network(x), expected(x), atol=1e-4, rtol=1e-4)
    assert count_graphs() > initial_count
    copy = deepcopy(compiled[0])
    copy.load_state_dict(eager[1].state_dict())
    torch.testing.assert_close(copy(x), eager[1](x))


@pytest.mark.parametrize(
    ("images", "min_size", "has_compiler", "expected"),
    [(32, 32, True, False), (10**7, 32, True, True), (10**7, 32, False, False), (10**7, 64, True, False)],
)
def test_only_long_runs_with_a_compiler_are_compiled(
    build_factory, monkeypatch, images, min_size, has_compiler, expected
):
    monkeypatch.setattr("fontbench.runs.training.MIN_CPU_TRAINING_SIZE", min_size)
    monkeypatch.setattr(compilation, "find_missing_requirement", lambda _: None if has_compiler else "g++")
    decoder = build_train_state(
        build_factory("model=fsfont", f"trainer.images={images}")
    ).model.network.decoder
    assert isinstance(decoder.forward, compilation._CompilingForward) == expected


@pytest.mark.parametrize("device_type", ["cpu", "cuda"])
def test_compilation_needs_the_python_headers(monkeypatch, tmp_path, device_type):
    device = torch.device(device_type)
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(compilation, "find_spec", lambda name: name)
    monkeypatch.setattr("sysconfig.get_path", lambda _: str(tmp_path))
    assert not should_compile(None, device, is_amortised=True)
    with pytest.raises(UserError, match=r"needs Python's development headers .*Python\.h"):
        should_compile(True, device, is_amortised=True)
    (tmp_path / "Python.h").touch()
    assert should_compile(True, device, is_amortised=False)
    assert should_compile(None, device, is_amortised=True) == (device.type == "cpu")


def test_mps_is_never_compiled():
    assert not should_compile(None, torch.device("mps"), is_amortised=True)
    with pytest.raises(UserError, match="not supported on mps"):
        should_compile(True, torch.device("mps"), is_amortised=True)


def test_requested_compilation_without_a_compiler_is_refused(cli, smoke_options, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert "needs a C++ compiler" in cli.run_expecting_error(
        "run", "model=fsfont", *smoke_options, "trainer.compile=true"
    )
