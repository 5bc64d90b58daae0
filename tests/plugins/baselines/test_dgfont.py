from dataclasses import replace

import torch

from fontbench.methods import References
from fontbench.runs.training import build_train_state
from fontbench.toolbox.deformable import DeformableConv
from fontbench_baselines.dgfont.discriminator import Discriminator
from fontbench_baselines.dgfont.networks import ContentEncoder, Decoder, StyleEncoder
from support.synthetic import count_parameters


def randomise_offset_predictors(network):
    for layer in network.modules():
        if isinstance(layer, DeformableConv):
            torch.nn.init.normal_(layer.guide_weight, std=0.05)


def test_parameter_counts_with_three_channels():
    with torch.device("meta"):
        decoder = Decoder(64, 3)
        counts = map(count_parameters, (ContentEncoder(64, 3), decoder, decoder.mlp, StyleEncoder(64, 3)))
        discriminator_counts = [count_parameters(Discriminator(64, size, 400, 3)) for size in (64, 128)]
    assert list(counts) == [3_194_844, 3_886_009 + 723_840, 723_840, 9_291_648]
    assert discriminator_counts == [33_569_872, 71_334_992]


def test_only_the_skip_connections_offsets_follow_the_style_and_are_penalised():
    encoder, decoder, codes = ContentEncoder(4), Decoder(4), torch.randn(2, 1, 128)
    randomise_offset_predictors(encoder)
    content = encoder(torch.rand(1, 1, 32, 32))
    assert decoder(content, codes[0])[1] == 0
    randomise_offset_predictors(decoder)
    assert 0 < decoder(content, codes[0])[1] != decoder(content, codes[1])[1]


def test_it_trains_on_fonts_that_share_no_character(build_factory):
    train_state = build_train_state(build_factory("model=dgfont", "recipe=published", "model.width=4"))
    train_state.data.faces = [
        face.restrict_to(face.characters[index::3]) for index, face in enumerate(train_state.data.faces)
    ]
    losses = train_state.step()
    assert all(value.isfinite() for value in losses.values())
    assert "generator/paired" not in losses

    batch = train_state.model.sample(train_state.data, train_state.next_step())
    batch = replace(batch, reference_fonts=torch.ones_like(batch.reference_fonts))
    sum(train_state.model.compute_discriminator_losses(batch, batch.sources, slice(None)).values()).backward()
    assert train_state.model.discriminator.fonts.weight.grad.any(1).tolist() == [False, True, False]


def test_the_order_of_references_is_irrelevant(build_untrained_generator):
    model, references = build_untrained_generator("model=dgfont")
    reversed_references = References(references.characters[::-1], references.images.flip(0))
    torch.testing.assert_close(*(vars(model.adapt(r)) for r in (references, reversed_references)))
