from copy import deepcopy

import pytest
import torch

from fontbench.inference.generation import load_references
from fontbench.runs.training import build_train_state
from support.synthetic import count_parameters

SMALL = "model=fsfont", "model.width=4"


def generate_directly(network, content, references):
    """`references` is [glyphs, k, 1, size, size]."""
    keys_values = network.encode_references(references.flatten(0, 1)).unflatten(0, references.shape[:2])
    return network.decode(network.aggregate_style(network.encode_content(content), keys_values))


def test_self_reconstruction_is_a_normal_call_that_trains_all_four_parts(build_factory):
    state = build_train_state(build_factory(*SMALL))
    network, batch = state.model.network, state.model.sample(state.data, state.next_step())
    _, reconstruction = state.model.generate_branches(batch, slice(2, None))
    expected = generate_directly(network, batch.content[2:], batch.targets[2:, None])
    torch.testing.assert_close(reconstruction, expected, atol=1e-4, rtol=0)
    (reconstruction - batch.targets[2:]).abs().mean().backward()
    for part in network.children():
        assert next(part.parameters()).grad.abs().sum() > 0

    ablated = build_train_state(build_factory(*SMALL, "model.self_reconstruction=false"))
    assert "generator/reconstruction" in state.step().keys() - ablated.step().keys()
    assert count_parameters(ablated.ema_model) == count_parameters(network)


def test_the_published_recipe_has_the_released_codes_optimisers_and_decay(build_factory):
    state = build_train_state(build_factory(*SMALL, "recipe=published", "trainer.images=100000"))
    groups = [optimiser.param_groups[0] for optimiser in state.optimisers.values()]
    assert {group["betas"] for group in groups} == {(0.9, 0.999)}
    for step, decay in ((0, 1), (9_999, 1), (10_000, 0.95), (24_999, 0.95**2)):
        state.completed_steps = step
        state.next_step()
        assert [group["lr"] for group in groups] == pytest.approx([2e-4 * decay, 4e-4 * decay])
    (table,) = state.model.discriminator.characters.parameters()
    assert float(table.detach().std()) == pytest.approx((2 / sum(table.shape)) ** 0.5, rel=0.1)
    assert (state.model.config.norm, state.model.config.positional_encoding) == ("instance", False)


@pytest.mark.parametrize("set_count", [1, 6])
def test_training_leaves_the_protocols_references_only_with_several_sets(
    build_factory, monkeypatch, set_count
):
    state, requested = (
        build_train_state(build_factory(*SMALL, f"model.reference_sets={set_count}", "trainer.batch=32")),
        [],
    )
    monkeypatch.setattr(state.data, "glyphs", lambda glyphs: requested.extend(glyphs) or glyphs)
    state.model.sample(state.data, state.next_step())
    references, context = {character for _, character in requested[32:]}, state.model.context
    assert references <= set(context.seen)
    assert (references <= set(context.reference_set)) == (set_count == 1)


def test_references_are_encoded_once_and_caching_changes_nothing(build_factory):
    factory, encoded_counts = build_factory(*SMALL), []
    model, references = factory.build().eval(), load_references(factory.benchmark, "test5")
    model.network.reference_encoder.register_forward_hook(
        lambda _, inputs, __: encoded_counts.append(len(inputs[0]))
    )
    characters = factory.benchmark.protocol.unseen
    cached = model.generate(model.adapt(references), characters)
    assert sum(encoded_counts) == len(references.characters)

    rows = [
        [references.characters.index(r) for r in model.map_references(c, references.characters)]
        for c in characters
    ]
    uncached = generate_directly(
        model.network, factory.context.content(characters), references.images[torch.tensor(rows)]
    )
    torch.testing.assert_close(cached, uncached, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "option",
    [
        "model.sam=false",
        "model.self_reconstruction=false",
        "model.add_fakes_before_hinge=false",
        "recipe.side_share=0.25",
    ],
)
def test_each_variant_updates_both_networks(build_factory, option):
    state = build_train_state(build_factory(*SMALL, "recipe=published", option))
    networks = state.model.network, state.model.discriminator
    initial = [deepcopy(next(network.parameters())) for network in networks]
    assert all(value.isfinite() for value in state.step().values())
    assert not any(
        map(torch.equal, initial, (next(network.parameters()) for network in networks), strict=True)
    )
