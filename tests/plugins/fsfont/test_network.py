"""The properties that FSFont's paper and released code imply."""

import pytest
import torch

from fontbench.toolbox.adversarial import ProjectionDiscriminator
from fontbench_fsfont import FSFontConfig
from fontbench_fsfont.network import Network
from support.synthetic import count_parameters


def build_small_network(**options):
    """With two encoded content glyphs and three encoded references."""
    torch.manual_seed(0)
    network = Network(FSFontConfig(width=4, heads=2, **options))
    content = network.encode_content(torch.rand(2, 1, 32, 32))
    return network, content, network.encode_references(torch.rand(3, 1, 32, 32))


def test_parameter_counts_match_the_released_code():
    network = Network(FSFontConfig(content_norm=False))
    parts = network.reference_encoder, network.content_encoder, network.aggregation, network.decoder
    assert list(map(count_parameters, parts)) == [2_784_448, 977_920, 262_656, 4_064_449]
    assert count_parameters(network) == 8_089_473
    assert count_parameters(Network(FSFontConfig())) == 8_089_473 + 2 * (32 + 64 + 128 + 256)
    assert count_parameters(ProjectionDiscriminator(32, 397, 2896)) == 11_283_072


@pytest.mark.parametrize("shots", [1, 3, 4])
def test_one_softmax_spans_all_references(shots):
    network = Network(FSFontConfig(width=2))
    content = network.encode_content(torch.rand(1, 1, 128, 128))
    keys_values = network.encode_references(torch.rand(shots, 1, 128, 128))
    attention = network.aggregation.compute_attention_weights(content, keys_values[None])
    assert attention.shape == (1, 8, 256, 256 * shots)
    torch.testing.assert_close(attention.sum(3), torch.ones(1, 8, 256))


@pytest.mark.parametrize("options", [{}, {"scale_by_positions": True}, {"positional_encoding": True}])
def test_the_reported_attention_is_the_one_applied(options):
    network, content, keys_values = build_small_network(query_residual=False, **options)
    sam, keys_values = network.aggregation, keys_values.expand(2, -1, -1, -1)
    values = keys_values.flatten(1, 2).chunk(2, 2)[1].unflatten(2, (2, -1)).transpose(1, 2)
    attended = sam.compute_attention_weights(content, keys_values) @ values
    expected = sam.merge(attended.transpose(1, 2).flatten(2))
    torch.testing.assert_close(sam(content, keys_values).flatten(2).mT, expected)


def test_references_are_an_unordered_set_of_tokens():
    network, content, keys_values = build_small_network()

    def generate(*order, tokens=slice(None)):
        return network.decode(network.aggregate_style(content[:1], keys_values[list(order)][None, :, tokens]))

    tolerance = {"atol": 1e-4, "rtol": 0}
    torch.testing.assert_close(generate(0, 1, 2), generate(2, 0, 1, tokens=torch.randperm(16)), **tolerance)
    torch.testing.assert_close(generate(0), generate(0, 0, 0), **tolerance)
    assert not torch.allclose(generate(0, 1), generate(0, 1, 1), **tolerance)


@pytest.mark.parametrize("sam", [True, False])
def test_the_aggregated_style_follows_the_content_only_with_sam(sam):
    network, content, keys_values = build_small_network(sam=sam, query_residual=False)
    first, second = network.aggregation(content, keys_values.expand(2, -1, -1, -1))
    assert torch.allclose(first, second) != sam


@pytest.mark.parametrize(("norm", "reaches_the_output"), [("instance", False), ("layer", True)])
def test_instance_norm_erases_a_style_that_is_uniform_over_the_glyph(norm, reaches_the_output):
    network, content, keys_values = build_small_network(norm=norm)
    features = network.aggregate_style(content, keys_values.expand(2, -1, -1, -1))
    uniform_style = torch.cat([torch.randn(32), torch.zeros(32)])[:, None, None]
    difference = (network.decode(features + uniform_style) - network.decode(features)).abs().max()
    assert (difference > 1e-3) == reaches_the_output


@pytest.mark.parametrize("positional_encoding", [False, True])
def test_sam_tells_positions_apart_only_with_positional_encoding(positional_encoding):
    sam = build_small_network(positional_encoding=positional_encoding)[0].aggregation
    (keys_values,) = sam.project_references(torch.ones(1, 32, 4, 4))
    assert len(keys_values.round(decimals=4).unique(dim=0)) == (16 if positional_encoding else 1)
