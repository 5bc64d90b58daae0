"""What training computes, pinned for every method under both recipes.

A refactoring must leave the files in `tests/assets` unchanged. After a deliberate change, raise the revision
of the method or of the recipe, and run this module with `--record-pins`.
"""

import json
from pathlib import Path

import pytest
import torch

from fontbench.plugins.registry import get_registry
from fontbench.runs.training import build_train_state

ASSETS = Path(__file__).parents[1] / "assets"
METHODS = [name for name, entry in get_registry().generators.items() if not entry.control]
RESHAPED_BY_SHORT_OPTIONS = ("dgfont", "fgtr")
STEP_COUNT, BATCH_SIZE = 10, 4
# At the full learning rate, Adam amplifies the rounding differences between processors to 50% in ten steps.
LEARNING_RATE_DAMPING = 1e-4
HYPERPARAMETERS = ("betas", "alpha", "eps", "weight_decay")


def read_pin(request, path, actual_lines):
    if request.config.getoption("--record-pins"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in actual_lines))
    return path.read_text().splitlines()


def record_steps(state):
    """Each step's losses, and the learning rate and gradient norm of each of its updates."""
    updates = {}

    def record_and_damp(name, optimizer):
        groups = optimizer.param_groups
        gradients = [p.grad for group in groups for p in group["params"] if p.grad is not None]
        updates[f"{name}/gradient_norm"] = torch.nn.utils.get_total_norm(gradients)
        updates[f"{name}/learning_rate_ppm"] = 1e6 * sum(group["lr"] for group in groups)
        for group in groups:
            group["lr"] *= LEARNING_RATE_DAMPING

    for name, optimizer in state.optimisers.items():
        optimizer.register_step_pre_hook(lambda optimizer, *_, name=name: record_and_damp(name, optimizer))
    for _ in range(STEP_COUNT):
        updates.clear()
        values = state.step() | updates
        yield {name: float(f"{value:.5g}") for name, value in sorted(values.items())}


def describe_optimizers(state):
    for name, optimizer in state.optimisers.items():
        for group in optimizer.param_groups:
            settings = {key: group[key] for key in HYPERPARAMETERS if key in group}
            yield f"{name}: {type(optimizer).__name__} of {len(group['params'])} tensors, {settings}"


@pytest.mark.parametrize("recipe", ["short", "published"])
@pytest.mark.parametrize("model", METHODS)
def test_training_matches_its_pins(request, build_factory, model, recipe):
    budget = f"trainer.images={STEP_COUNT * BATCH_SIZE}", f"trainer.batch={BATCH_SIZE}"
    options = f"model={model}", f"recipe={recipe}", "recipe.narrow=true", "recipe.pretrained=true"
    state = build_train_state(build_factory(*options, *budget))

    shapes = [f"{key} {list(tensor.shape)}" for key, tensor in state.model.state_dict().items()]
    network = f"{model}-short" if recipe == "short" and model in RESHAPED_BY_SHORT_OPTIONS else model
    assert shapes == read_pin(request, ASSETS / "state_dicts" / f"{network}.txt", shapes)
    optimizers = list(describe_optimizers(state))
    assert optimizers == read_pin(request, ASSETS / "optimizers" / f"{model}-{recipe}.txt", optimizers)
    steps = list(record_steps(state))
    pinned = read_pin(request, ASSETS / "losses" / f"{model}-{recipe}.jsonl", map(json.dumps, steps))
    for index, (actual, expected) in enumerate(zip(steps, map(json.loads, pinned), strict=True)):
        assert actual == pytest.approx(expected, rel=0.02, abs=2e-4), f"step {index}"
