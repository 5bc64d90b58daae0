import math
from copy import deepcopy
from dataclasses import astuple, replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from fontbench.methods import References
from fontbench.runs.training import build_train_state
from fontbench_baselines.vqfont.codebook import Codebook
from fontbench_baselines.vqfont.method import Batch, compute_style_contrast
from fontbench_baselines.vqfont.networks import compute_global_style, compute_global_weights
from support.synthetic import count_parameters

SMALL = "model=vqfont", "model.width=4"


def test_parameter_counts(build_untrained_generator):
    model, _ = build_untrained_generator("model=vqfont", "recipe=published")
    expected = {
        "content_encoder": 977_920,
        "codebook": 25_600,
        "network": 7_956_993,
        "network.reference_encoder": 2_781_440,
        "network.styling": 787_968,
        "network.reading": 262_656,
        "network.fusion": 196_864,
        "network.decoder": 3_928_065,
    }
    assert {name: count_parameters(model.get_submodule(name)) for name in expected} == expected
    assert count_parameters(model) == 8_934_913 + 25_600


def test_the_order_of_the_references_changes_nothing(build_untrained_generator):
    model, references = build_untrained_generator(*SMALL, "recipe=published")

    def generate(indices):
        selected = References("".join(references.characters[i] for i in indices), references.images[indices])
        return model.generate(model.adapt(selected), model.context.seen[-2:])

    torch.testing.assert_close(generate([0, 1, 2]), generate([2, 0, 1]), atol=1e-4, rtol=0)
    assert not torch.allclose(generate([0, 1, 2]), generate([0, 1, 3]), atol=1e-2)


def test_the_local_and_the_global_style_each_reach_the_output(build_untrained_generator):
    model, references = build_untrained_generator(*SMALL, "recipe=published")
    state, character = model.adapt(references), model.context.seen[-1]
    for name, tensor in state.style._asdict().items():
        changed = replace(state, style=state.style._replace(**{name: torch.randn_like(tensor)}))
        assert not torch.allclose(model.generate(changed, character), model.generate(state, character)), name


def test_a_reference_that_the_content_font_lacks_is_its_own_content(build_untrained_generator):
    model, references = build_untrained_generator(*SMALL)
    state = model.adapt(References("A", references.images[:1]))
    expected = model.encode_content(model.context.content.convert_images(references.images[:1]))
    torch.testing.assert_close(state.reference_content[0], expected)


@given(st.integers(1, 6), st.integers(0, 99))
def test_global_weights_sum_to_1_and_favour_the_most_similar_reference(shots, seed):
    torch.manual_seed(seed)
    reference_content = torch.randn(1, shots, 4, 2, 2)
    weights = compute_global_weights(3 * reference_content[0], reference_content)
    torch.testing.assert_close(weights.sum(1), torch.ones(shots))
    assert weights.argmax(1).tolist() == list(range(shots))


def test_the_global_style_of_one_reference_is_its_map():
    content, reference_content, maps = torch.randn(2, 4, 3, 3), *torch.randn(2, 2, 1, 4, 3, 3)
    weights = compute_global_weights(content, reference_content)
    torch.testing.assert_close(compute_global_style(weights, maps), maps[:, 0])


@pytest.mark.parametrize(("reuse", "decoder"), [(False, "content_decoder"), (True, "network")])
def test_each_phase_trains_only_its_own_networks(build_factory, reuse, decoder):
    state = build_train_state(build_factory(*SMALL, "trainer.images=16", f"model.reuse_decoder={reuse}"))

    def list_trained_modules():
        before = deepcopy(state.model.state_dict())
        state.step()
        after = state.model.state_dict()
        return {key.partition(".")[0] for key in before if not torch.equal(before[key], after[key])}

    assert list_trained_modules() == {"content_encoder", "codebook", decoder}
    assert list_trained_modules() == {"network", "contrast_head"}


def test_the_quantiser_returns_the_nearest_code_at_each_position():
    codebook, maps = Codebook(7, 6), torch.randn(2, 6, 3, 5, requires_grad=True)
    torch.nn.init.normal_(codebook.table)
    quantised, _ = codebook.quantise(maps)
    nearest = torch.cdist(maps.permute(0, 2, 3, 1), codebook.table).argmin(3)
    torch.testing.assert_close(quantised.permute(0, 2, 3, 1), codebook.table[nearest])
    torch.testing.assert_close(torch.autograd.grad(quantised.sum(), maps)[0], torch.ones_like(maps))


def test_normalised_codes_start_at_the_scale_of_the_content_maps(build_untrained_generator):
    model, references = build_untrained_generator(*SMALL)
    for vectors in (model.codebook.get_codes(), model.encode_content(references.images[:2])):
        mean_squares = vectors.square().mean(1)
        torch.testing.assert_close(mean_squares, torch.ones_like(mean_squares))


@pytest.mark.parametrize(("revive", "expected_count"), [(False, 1), (True, 7)])
def test_unused_codes_get_a_gradient_only_with_revival(revive, expected_count):
    codebook = Codebook(7, 6)
    sum(codebook.quantise(torch.randn(1, 6, 1, 1), revive=revive)[1].values()).backward()
    assert codebook.table.grad.any(1).sum() == expected_count


def test_duplicating_a_batch_changes_no_loss(build_factory):
    state = build_train_state(build_factory(*SMALL, "recipe=published", "trainer.batch=6"))
    state.completed_steps = 1
    step = state.next_step()
    batch = state.model.sample(state.data, step)
    doubled = Batch(*(torch.cat([tensor, tensor]) for tensor in astuple(batch)))
    losses, doubled_losses = (state.model.compute_generator_losses(b, step)[1] for b in (batch, doubled))
    assert losses["contrast"] > 0
    torch.testing.assert_close(doubled_losses, losses, atol=1e-4, rtol=0)


def test_the_contrast_takes_negatives_from_other_fonts_only():
    embeddings = F.one_hot(torch.arange(3))[:, None].float()
    assert compute_style_contrast(embeddings, embeddings, torch.zeros(3)) == 0
    one_direction = math.log(1 + 2 * math.exp(-1 / 0.2))
    assert compute_style_contrast(embeddings, embeddings[1:], torch.arange(3)).item() == pytest.approx(
        2 * one_direction, rel=1e-4
    )
