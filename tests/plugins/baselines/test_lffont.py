from dataclasses import replace

import pytest
import torch

from fontbench.runs.training import build_train_state
from fontbench_baselines.common.localized import MapClassifier, Scales
from fontbench_baselines.lffont.networks import Network
from fontbench_baselines.lffont.sampling import Episode
from support.synthetic import count_parameters, sum_gradients


@pytest.fixture
def train_state(build_factory):
    return build_train_state(build_factory("model=lffont", "model.width=4"))


def test_parameter_counts():
    network = Network(32, 371, 8)
    assert list(
        map(count_parameters, (network.component_encoder, network.content_encoder, network.decoder))
    ) == [
        2_844_285,
        977_920,
        4_149_633,
    ]
    assert (count_parameters(network), count_parameters(MapClassifier(32, 371))) == (7_978_014, 8_581_491)


def test_a_components_bias_alone_distinguishes_its_encodings():
    encoder, image = Network(4, 3, 2).component_encoder.eval(), torch.rand(1, 1, 32, 32)
    assert torch.allclose(*encoder(image, [[1, 2]]).last, atol=1e-6)
    torch.nn.init.normal_(encoder.biases)
    first, second = encoder(image, [[1, 2]]).last
    assert not torch.allclose(first, second, atol=1e-3)
    assert 0 <= first.min() <= first.max() <= 1


def test_episodes_fill_the_batch_and_cover_their_targets(train_state):
    primitives, sampler = train_state.model.primitives, train_state.model._sampler
    for count in range(2, 20):
        within, across = sampler.sample_within_fonts(count), sampler.sample_across_fonts(count)
        assert len(within.targets) == len(across.targets) == count
        reference_components = {(style, part) for style, c in within.references for part in primitives(c)}
        assert {
            (style, part) for style, c in within.targets for part in primitives(c)
        } <= reference_components
        assert {p for _, c in across.targets for p in primitives(c)} <= {
            p for _, c in across.references for p in primitives(c)
        }


def test_in_phase_1_only_references_that_share_a_component_count(train_state):
    model, data = train_state.model.eval(), train_state.data
    batch = model.sample(data, train_state.next_step())
    style, target = batch.episode.targets[0]
    unrelated = next(
        c for c in data.characters if not set(model.primitives(c)) & set(model.primitives(target))
    )

    def encode_styles(*characters):
        glyphs = [(style, character) for character in characters]
        return model.encode_styles(
            replace(batch, episode=Episode(glyphs, [(style, target)]), references=data.glyphs(glyphs)), False
        )[0]

    torch.testing.assert_close(encode_styles(target), encode_styles(target, unrelated), atol=1e-4, rtol=0)
    with pytest.raises(ValueError, match="no reference has"):
        encode_styles(unrelated)


def test_in_phase_2_the_style_follows_the_targets_own_components(build_untrained_generator):
    model, references = build_untrained_generator("model=lffont")
    model.factorised.fill_(True)
    first, second = model.compute_style(model.adapt(references), model.context.seen[-2:]).last
    assert not torch.allclose(first, second, atol=1e-2)


def test_the_consistency_loss_is_the_variance_of_factors_within_groups():
    network, fonts, components = Network(1, 3, 2).requires_grad_(False), "aab", [1, 2, 2]
    encodings = Scales(torch.rand(3, 4, 2, 2), torch.rand(3, 8, 2, 2))
    assert network.compute_consistency_loss(
        Scales(*(maps[[0, 0, 0]] for maps in encodings)), fonts, components
    ) == pytest.approx(0, abs=1e-9)
    expected = sum(
        (factor(maps[rows]) - factor(maps[rows]).mean(0)).square().mean() / 2
        for factors, rows in ((network.font_factors, [0, 1]), (network.component_factors, [1, 2]))
        for factor, maps in zip(factors, encodings, strict=True)
    )
    torch.testing.assert_close(network.compute_consistency_loss(encodings, fonts, components), expected)


def test_classifying_outputs_trains_the_decoder_and_not_the_classifier(train_state):
    model, step = train_state.model, train_state.next_step()
    batch = model.sample(train_state.data, step)
    fake = model.network.decode(batch.content, model.encode_styles(batch, False)[0])
    model.compute_output_classification_loss(fake, batch, step).backward()
    assert sum_gradients(model.network.decoder) > 0 == sum_gradients(model.classifier)
