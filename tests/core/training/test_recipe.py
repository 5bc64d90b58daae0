import pytest
import torch

from fontbench.config.schema import RecipeConfig
from fontbench.methods import Style
from fontbench.runs.training import build_train_state
from fontbench.training.recipe import Recipe


def list_groups(state):
    return [group for optimiser in state.optimisers.values() for group in optimiser.param_groups]


def describe_all_but_learning_rates(state):
    groups = [{k: v for k, v in group.items() if k not in ("lr", "params")} for group in list_groups(state)]
    return list(map(type, state.optimisers.values())), groups, state.step_schedule


@pytest.mark.parametrize("recipe", ["short", "published"])
@pytest.mark.parametrize("model", ["cffont", "lffont"])
def test_the_rate_option_scales_the_learning_rates_and_changes_nothing_else(build_factory, model, recipe):
    options = f"model={model}", f"recipe={recipe}", "model.width=4", "trainer.images=400"
    default = build_train_state(build_factory(*options))
    halved = build_train_state(build_factory(*options, f"recipe.rate={list_groups(default)[0]['lr'] / 2}"))
    assert describe_all_but_learning_rates(halved) == describe_all_but_learning_rates(default)
    for state in (default, halved):
        state.completed_steps = 60
        state.next_step()
    expected = [group["lr"] / 2 for group in list_groups(default)]
    assert [group["lr"] for group in list_groups(halved)] == pytest.approx(expected)


def test_the_published_recipe_adds_no_loss_and_no_augmentation(build_factory):
    state = build_train_state(build_factory("model=fsfont", "recipe=published", "model.width=4"))
    assert state.step()["generator/paired"] == 0
    assert all(style == Style(style.face) for style in state.data.draw_styles(50))


@pytest.mark.parametrize(
    ("recipe", "expected"), [("short", [None, None, None, "d"]), ("published", [*"abcd"])]
)
def test_the_short_recipe_keeps_a_methods_sources_for_the_side_samples(
    build_factory, probe, recipe, expected
):
    step = build_train_state(build_factory("model=probe", f"recipe={recipe}")).next_step()
    assert step.on_side("abcd") == expected


@pytest.mark.parametrize("is_warming_up", [True, False])
def test_the_paired_loss_pulls_an_estimate_outside_the_unit_range_to_its_target(is_warming_up):
    target = torch.rand(4, 1, 8, 8).round()
    estimate = (3 * torch.randn_like(target)).requires_grad_()
    Recipe(RecipeConfig(pretrained=False)).compute_paired_loss(is_warming_up, estimate, target).backward()
    assert torch.equal(estimate.grad.sign(), (estimate - target).sign())
    assert estimate.grad.abs().max() < 1
