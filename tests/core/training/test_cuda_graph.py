"""What a CUDA graph needs of a step, checked on the CPU. tests/gpu has the capture itself."""

from functools import cache

import pytest
import torch

from fontbench.diagnostics.capture import check_capturable
from fontbench.errors import FontbenchError
from fontbench.plugins.registry import get_registry
from fontbench.runs.training import build_train_state

CAPTURABLE = [name for name, e in get_registry().generators.items() if getattr(e.load(), "capturable", False)]


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["short", "published"])
@pytest.mark.parametrize("model", CAPTURABLE)
def test_steps_have_static_shapes_and_never_use_the_host(build_factory, model, recipe):
    options = f"model={model}", f"recipe={recipe}", "recipe.narrow=true", "recipe.pretrained=true"
    state = build_train_state(build_factory(*options, "trainer.images=20", "trainer.batch=2"))
    check_capturable(state)
    assert state.completed_steps == 10


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (lambda images, step: images.sum().item(), "_local_scalar_dense"),
        (lambda images, step: images.tolist(), "tolist"),
        (lambda images, step: images.cpu(), "cpu"),
        (lambda images, step: images.numpy(), "numpy"),
        (lambda images, step: images[images > 0.5], "boolean mask"),
        (lambda images, step: images[[0, 1]], "lift_fresh"),
        (lambda images, step: torch.arange(3), "arange"),
        (lambda images, step: images * step.progress, "other operators, shapes or constants"),
        (lambda images, step: images[: 1 + int(8 * step.progress) % 2] + 1, "other operators, shapes"),
    ],
)
def test_each_obstacle_to_capture_is_named(build_factory, probe, fault, expected):
    state = build_train_state(build_factory("model=probe"))
    state.model.train_step = lambda batch, step: fault(batch[0], step)
    with pytest.raises(FontbenchError, match=expected):
        check_capturable(state)


def test_a_tensor_that_is_cached_at_the_first_step_is_no_obstacle(build_factory, probe):
    state = build_train_state(build_factory("model=probe"))
    get_mask = cache(lambda device: torch.ones(3, device=device))
    state.model.train_step = lambda batch, step: get_mask(batch[0].device) + 1
    check_capturable(state)
    assert state.completed_steps == state.step_schedule.steps
