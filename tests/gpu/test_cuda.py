"""The CUDA path against the CPU's. Skipped without a GPU."""

from copy import deepcopy

import pytest
import torch
from torch import nn

from fontbench.inference.generation import generate_tasks
from fontbench.metrics.perceptual import LpipsVgg
from fontbench.plugins.registry import get_registry
from fontbench.runs.training import build_train_state

METHODS = [name for name, entry in get_registry().generators.items() if not entry.control]
CAPTURABLE = [name for name in METHODS if get_registry().generators[name].load().capturable]
pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]


@pytest.fixture
def without_tf32():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.mark.parametrize("model", list(get_registry().generators))
def test_the_same_weights_generate_the_same_glyphs(build_factory, without_tf32, model):
    outputs = []
    for device in ("cpu", "cuda"):
        factory = build_factory(f"model={model}", f"trainer.device={device}", "references=4")
        torch.manual_seed(0)
        tasks = factory.benchmark.get_tasks("test")[:1]
        ((_, pixels),) = generate_tasks(
            factory.build_for_inference(), factory.benchmark, tasks, factory.hardware
        )
        outputs.append(torch.tensor(pixels).float())
    assert (outputs[0] - outputs[1]).abs().mean() < 1  # of 255 greys


@pytest.mark.parametrize("recipe", ["short", "published"])
@pytest.mark.parametrize("model", CAPTURABLE)
def test_cuda_graphs_give_the_losses_of_eager_steps(build_factory, without_tf32, model, recipe):
    # A tiny learning rate keeps nondeterministic kernels from driving the two runs apart.
    options = (
        f"model={model}",
        f"recipe={recipe}",
        "recipe.narrow=true",
        "recipe.rate=1e-7",
        "trainer.device=cuda",
    )
    budget = "trainer.images=120", "recipe.adversarial_start=0.6"
    eager, graphed = (
        build_train_state(build_factory(*options, *budget, f"trainer.cuda_graph={flag}"))
        for flag in (False, True)
    )
    for _ in range(30):
        torch.testing.assert_close(graphed.step(), eager.step(), atol=0.01, rtol=0.02)


@pytest.mark.parametrize("flags", [(False, True), (True, False)])
def test_a_run_resumes_with_or_without_cuda_graphs_and_keeps_learning(build_factory, without_tf32, flags):
    options = "model=fsfont", "trainer.device=cuda", "trainer.images=400", "recipe.warm_up=1"
    first, second = (
        build_train_state(build_factory(*options, f"trainer.cuda_graph={flag}")) for flag in flags
    )
    initial_loss = max(first.step()["generator/paired"] for _ in range(6))
    second.load_state_dict(deepcopy(first.state_dict()))
    losses = [sum(state.step()["generator/paired"] for _ in range(60)) / 60 for state in (first, second)]
    torch.testing.assert_close(*losses, atol=0, rtol=0.1)
    assert max(losses) < 0.7 * initial_loss


@pytest.mark.parametrize("model", METHODS)
def test_a_first_step_has_the_same_losses(build_factory, without_tf32, monkeypatch, model):
    for name in ("rand", "randint"):  # each device has its own random stream
        sample = getattr(torch, name)
        monkeypatch.setattr(
            torch, name, lambda *a, device="cpu", sample=sample, **k: sample(*a, **k).to(device)
        )
    for dropout in (nn.Dropout, nn.Dropout2d):  # each device samples its own masks
        monkeypatch.setattr(dropout, "forward", lambda _, features: features)
    on_cpu, on_gpu = (
        build_train_state(
            build_factory(f"model={model}", f"trainer.device={device}", "recipe.adversarial_start=0")
        )
        for device in ("cpu", "cuda")
    )
    on_gpu.load_state_dict(on_cpu.state_dict())
    torch.testing.assert_close(on_gpu.step(), on_cpu.step(), atol=0.01, rtol=0.02, check_device=False)


@pytest.mark.parametrize("recipe", ["short", "published"])
@pytest.mark.parametrize("model", METHODS)
def test_a_run_in_bfloat16_is_scored(cli, get_model_options, model, recipe):
    options = f"recipe={recipe}", "recipe.narrow=true", "trainer.device=cuda", "trainer.precision=bfloat16"
    cli("run", *get_model_options(model), *options, "references=4")
    scores = [float(row["l1"]) for row in cli("report", "format=csv").rows if row["model"] == model]
    assert len(scores) == 2
    assert all(0 < score < 1 for score in scores)


@torch.no_grad()
def test_lpips_features_are_those_of_the_cpu():
    images = torch.rand(4, 1, 64, 64)
    on_cpu, on_gpu = (
        LpipsVgg(None, torch.device(name))._extract_features(images) for name in ("cpu", "cuda")
    )
    torch.testing.assert_close(on_gpu, on_cpu, atol=1e-5, rtol=1e-4, check_device=False)
