from dataclasses import replace

import pytest
import torch

from fontbench_baselines.fgtr import ENTRY, FGTrConfig
from fontbench_baselines.fgtr.blocks import Attention, build_local_mask, merge_tokens, split_tokens
from fontbench_baselines.fgtr.networks import Decoder, Discriminator, Encoder, SkipWarp
from support.synthetic import count_parameters


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (FGTrConfig(192), (110_038_464, 410_037_904)),
        (FGTrConfig(), (12_300_096, 45_629_328)),
        (FGTrConfig(32, [2, 2, 2, 2]), (2_309_536, 10_374_096)),
    ],
)
def test_parameter_counts(config, expected):
    with torch.device("meta"):
        assert (count_parameters(Encoder(config, 128)), count_parameters(Decoder(config))) == expected


def test_the_discriminator_parameter_count():
    assert count_parameters(Discriminator(32, 7)) == 2_787_297 + 7 * 512


def test_local_heads_see_a_square_window_and_global_heads_see_all():
    key_counts = build_local_mask(8, 2, 2, torch.device("cpu"))[0].sum(2).view(2, 8, 8)
    assert (key_counts[0, 4, 4], key_counts[0, 0, 0], key_counts[0, 0, 7]) == (25, 9, 9)
    assert (key_counts[1] == 64).all()

    tokens, layer = torch.randn(1, 64, 16, requires_grad=True), Attention(16, 16, 2)
    layer(tokens)[0, 0].sum().backward()
    assert tokens.grad.any(2).sum() == 9
    layer.radius = 7
    full_window_output = layer(tokens)
    layer.radius = None
    torch.testing.assert_close(full_window_output, layer(tokens))


def test_splitting_tokens_inverts_merging_them():
    tokens = torch.randn(2, 16, 3)
    assert torch.equal(split_tokens(merge_tokens(tokens), 2), tokens)


def test_lsam_concentrates_the_receptive_field_on_neighbouring_patches():
    def measure_neighbour_fraction(lsam):
        torch.manual_seed(0)
        encoder, images = (
            Encoder(FGTrConfig(64, [2, 2, 2, 2], lsam), 64),
            torch.rand(2, 1, 64, 64, requires_grad=True),
        )
        encoder(images)[0][:, 8 * 16 + 8].sum().backward()
        patches = images.grad.abs().view(2, 16, 4, 16, 4).sum((0, 2, 4))
        patches[8, 8] = 0
        return patches[6:11, 6:11].sum() / patches.sum()

    assert measure_neighbour_fraction(True) > 3 * measure_neighbour_fraction(False)


def test_agm_returns_its_best_candidate_unchanged(build_untrained_generator):
    model, references = build_untrained_generator("model=fgtr", "model.shots=2", "model.content_fonts=3")
    state = model.adapt(references)
    candidates = model.generate_candidates(state, "的")
    assert len(candidates) == 6
    best = max(candidates, key=lambda images: float(model.score_candidates(images, "的")))
    assert torch.equal(model.generate(state, "的"), best)


def test_with_one_candidate_agm_equals_a_single_forward_pass(build_untrained_generator):
    generators = (
        build_untrained_generator("model=fgtr", "model.shots=1", f"model.agm={agm}") for agm in (True, False)
    )
    torch.testing.assert_close(
        *(model.generate(model.adapt(references), "的一") for model, references in generators)
    )


def test_an_unseen_characters_content_glyph_is_its_best_candidate(build_untrained_generator, store):
    model, _ = build_untrained_generator("model=fgtr", "recipe.content=drawn")
    model.discriminator.realness.weight.zero_()
    model.discriminator.realness.bias.zero_()
    unseen = store.catalogue.unseen[0]
    scores = model.score_candidates(model.context.content(unseen + "的一"), unseen * 3)
    assert scores.argmax() == 0
    assert float(scores[0]) == pytest.approx(0.5 + 1, abs=1e-4)


@pytest.mark.parametrize(("face_count", "expected"), [(2, 2), (7, 4), (72, 4)])
def test_a_mean_feature_encodes_at_most_four_training_faces(build_untrained_generator, face_count, expected):
    model, _ = build_untrained_generator("model=fgtr")
    model.context = replace(model.context, training_faces=model.context.training_faces[:1] * face_count)
    batch_sizes = []
    model.content_encoder.register_forward_pre_hook(lambda _, inputs: batch_sizes.append(len(inputs[0])))
    model.compute_mean_features("的的")
    model.compute_mean_features("的")
    assert sum(batch_sizes) == expected


def test_the_narrow_network_is_within_twice_the_size_of_fsfont(build_factory):
    fgtr, fsfont = (count_parameters(build_factory(f"model={name}").build()) for name in ("fgtr", "fsfont"))
    assert fgtr < 2 * fsfont


@pytest.mark.slow
def test_it_overfits_one_content_glyph_to_the_styles_of_its_references():
    config = FGTrConfig(16, [2] * 4, max_width=32, **ENTRY.short)
    content_encoder, style_encoder, decoder = Encoder(config, 32), Encoder(config, 32), Decoder(config)
    content, references, targets = torch.ones(3, 2, 1, 32, 32)
    content[..., 15:17] = 0
    # The reference's position says to which side the stroke moves, by two patches.
    references[0, ..., 4:8, :] = references[1, ..., 24:28, :] = 0
    targets[0, ..., 6:10] = targets[1, ..., 22:26] = 0
    optimiser = torch.optim.Adam(
        torch.nn.ModuleList([content_encoder, style_encoder, decoder]).parameters(), 3e-3
    )
    for _ in range(60):
        output = decoder(content_encoder(content), style_encoder(references))
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy(output, targets).backward()
        optimiser.step()
    assert (output - targets).abs().mean() < 0.03


def test_one_reference_serves_a_batch_as_its_copies_do():
    config = FGTrConfig(16, [2] * 4, max_width=32, **ENTRY.short)
    encoder, decoder = Encoder(config, 32), Decoder(config)
    content, style = encoder(torch.rand(3, 1, 32, 32)), encoder(torch.rand(1, 1, 32, 32))
    copies = [tokens.repeat(3, 1, 1) for tokens in style]
    torch.testing.assert_close(decoder(content, style), decoder(content, copies))


def test_a_skip_warp_starts_as_the_identity_and_adds_the_coarser_flow():
    warp, content, coarse = SkipWarp(16), torch.randn(2, 16, 3), torch.randn(2, 4, 16)
    torch.testing.assert_close(warp(content, coarse, None)[0], content)
    one_token_right = torch.tensor([0.5, 0]).view(1, 2, 1, 1).expand(2, 2, 2, 2)
    warped, _ = warp(content, coarse, one_token_right)
    torch.testing.assert_close(warped.view(2, 4, 4, 3)[:, :, :3], content.view(2, 4, 4, 3)[:, :, 1:])
