import math
from copy import deepcopy
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fontbench.methods import References
from fontbench.runs.training import build_train_state
from fontbench.toolbox.layers import signed
from fontbench_baselines.fontdiffuser import FontDiffuserConfig
from fontbench_baselines.fontdiffuser.blocks import GroupNorm, StructureInteraction
from fontbench_baselines.fontdiffuser.diffusion import (
    build_noise_level,
    compute_amplitudes,
    sample_noise_level,
    solve_dpm,
)
from fontbench_baselines.fontdiffuser.encoders import PyramidEncoder, StyleEncoder
from fontbench_baselines.fontdiffuser.method import TOTAL_STEPS
from fontbench_baselines.fontdiffuser.style_contrast import crop_randomly
from fontbench_baselines.fontdiffuser.unet import UNet
from support.synthetic import count_parameters, sum_gradients

SMALL = "model=fontdiffuser", "model.width=8", "model.max_width=16", "model.contrast_width=2"
PUBLISHED = "recipe=published", "recipe.narrow=true"


def test_parameter_counts():
    config = FontDiffuserConfig()
    with torch.device("meta"):
        content_encoder, style_encoder, unet = PyramidEncoder(config, 3), StyleEncoder(config), UNet(config)
    # The sheet's counts for RGB, less the weights of two image channels.
    assert count_parameters(content_encoder) == 1_187_008 - 2 * 64 * 10
    assert count_parameters(style_encoder) == 20_591_296 - 2 * 64 * 10
    assert count_parameters(unet.down) == 218_048 + 2_015_360 + 6_863_616 + 8_657_920
    assert count_parameters(unet.middle) == 17_032_960
    assert count_parameters(unet.up) == 24_263_680 + 14_935_478 + 4_186_870 + 448_512
    assert count_parameters(content_encoder, style_encoder, unet) == 100_481_965


def test_a_reference_of_96_px_gives_nine_style_tokens():
    assert StyleEncoder(FontDiffuserConfig(width=2))(torch.rand(1, 1, 96, 96)).shape == (1, 9, 32)


def test_the_true_noise_gives_the_target_at_every_timestep():
    level, (images, noise) = build_noise_level(list(range(1000)), "cpu"), torch.randn(2, 1000, 1, 2, 2)
    torch.testing.assert_close(
        level.estimate_image(level.add_noise(images, noise), noise), images, atol=1e-4, rtol=0
    )
    assert compute_amplitudes(0)[1] == pytest.approx(0.01)
    assert compute_amplitudes(999)[0] == pytest.approx(0.027, abs=5e-4)


@pytest.mark.parametrize(("shift", "expected_median"), [(1, 500), (5, 833)])
def test_the_shift_moves_training_towards_high_noise(shift, expected_median):
    timesteps = sample_noise_level(1000, shift, "cpu").timestep
    assert timesteps.median() == pytest.approx(expected_median, abs=30)


def test_the_sampler_is_of_second_order():
    """For Gaussian data the exact denoiser is linear, and the ODE only rescales its start."""
    variance, start = 0.25, torch.ones(1, 1, 1, 1)

    def compute_error(step_count):
        inputs = []

        def denoise(noisy, level):
            total_variance = level.alpha**2 * variance + level.sigma**2
            inputs.append(float(noisy / total_variance.sqrt()))
            return noisy * level.alpha * variance / total_variance

        solve_dpm(denoise, start, step_count, 1)
        assert len(inputs) == step_count
        return abs(inputs[step_count * 3 // 4] - inputs[0])

    assert math.log2(compute_error(20) / compute_error(40)) > 1.7
    assert compute_error(20) < 0.01


@given(st.integers(1, 12), st.floats(1, 100))
def test_the_sampler_keeps_the_noise_of_a_perfect_denoiser(step_count, shift):
    image, noise = torch.tensor([[[[0.7]]], [[[-1.2]]]]).split(1)

    def denoise(noisy, level):
        torch.testing.assert_close(noisy, level.add_noise(image, noise), atol=1e-4, rtol=0)
        return image

    assert (
        solve_dpm(denoise, build_noise_level([999], "cpu").add_noise(image, noise), step_count, shift)
        == image
    )


@pytest.mark.parametrize("guidance", [1, 1.001])
def test_one_step_at_guidance_1_is_the_conditional_pass_on_recomputed_encodings(
    build_untrained_generator, guidance
):
    model, references = build_untrained_generator(*SMALL, "model.steps=1", f"model.guidance={guidance}")
    characters = model.context.seen[-2:]
    content = model.context.content(characters)
    conditions = model.encode_conditions(content, references.images[:1].expand_as(content))
    noise = model.context.sample_noise(characters, content.shape[1:])
    expected, _ = model.denoise(conditions, noise, build_noise_level([999], "cpu"))
    torch.testing.assert_close(
        signed(model.generate(model.adapt(references), characters)), expected, atol=2e-3, rtol=0
    )


@pytest.mark.parametrize(("guidance", "expected_equal"), [(0, True), (1, False)])
def test_guidance_0_ignores_the_content_and_the_reference(
    build_untrained_generator, monkeypatch, guidance, expected_equal
):
    model, references = build_untrained_generator(*SMALL, f"model.guidance={guidance}")
    noise, (first, second) = torch.randn(1, 1, 32, 32), model.context.seen[-2:]
    monkeypatch.setattr(type(model.context), "sample_noise", lambda *_: noise)
    state, other_state = model.adapt(references), model.adapt(References(first, 1 - references.images[:1]))
    output = model.generate(state, first)
    assert torch.equal(model.generate(state, second), output) == expected_equal
    assert torch.equal(model.generate(other_state, first), output) == expected_equal


def test_with_zero_offsets_rsi_is_a_regular_convolution():
    unit, skip, reference = (
        StructureInteraction(6, 4, GroupNorm),
        torch.randn(2, 6, 5, 5),
        torch.randn(2, 4, 5, 5),
    )
    assert not torch.allclose(unit(skip, reference)[0], unit(skip, reference.flip(0))[0], atol=0.01)
    torch.nn.init.zeros_(unit.offsets[1].weight)
    output, offset = unit(skip, reference)
    torch.testing.assert_close(output, unit.conv(skip), atol=1e-4, rtol=0)
    assert offset == 0


def test_the_unet_reads_every_condition_and_ignores_the_order_of_style_tokens(build_untrained_generator):
    model, references = build_untrained_generator(*SMALL, *PUBLISHED)
    content, structure, style = conditions = model.encode_conditions(*references.images[:2].split(1))
    noisy = torch.randn(1, 1, 32, 32)

    def is_unchanged(**changes):
        outputs = (
            model.unet(noisy, torch.tensor([500]), c)[0] for c in (conditions, conditions._replace(**changes))
        )
        return torch.allclose(*outputs, atol=1e-5)

    def randomise(maps, stage):
        return [torch.randn_like(x) if index == stage else x for index, x in enumerate(maps)]

    assert is_unchanged(style=style.roll(1, 1))
    assert not is_unchanged(style=torch.randn_like(style))
    assert not any(is_unchanged(content=randomise(content, stage)) for stage in (1, 2, 3))
    assert not any(is_unchanged(structure=randomise(structure, stage)) for stage in (1, 2))


def test_a_glyph_depends_on_its_seed_and_not_on_its_batch(build_untrained_generator):
    model, references = build_untrained_generator(*SMALL, *PUBLISHED, "model.steps=3", "model.guidance=1.5")
    state, characters = model.adapt(references), model.context.seen[-3:]
    output = model.generate(state, characters[1])
    torch.testing.assert_close(model.generate(state, characters)[1:2], output, atol=1e-3, rtol=0)
    model.context = replace(model.context, seed=1)
    assert not torch.allclose(model.generate(state, characters[1]), output, atol=0.01)


def test_a_tenth_of_the_samples_lose_both_conditions(build_untrained_generator):
    model, _ = build_untrained_generator(*SMALL)
    batch = model.sample_denoising(*torch.zeros(2, 2000, 1, 1, 1))
    assert torch.equal(batch.content, batch.references)
    assert batch.content.mean() == pytest.approx(0.1, abs=0.02)


def test_the_published_loss_is_the_error_of_the_predicted_noise(build_untrained_generator):
    model, references = build_untrained_generator(*SMALL, *PUBLISHED)
    content, style, targets = references.images[:12].chunk(3)
    batch = model.sample_denoising(content, style)
    noisy = batch.level.add_noise(signed(targets), batch.noise)
    prediction, _ = model.unet(
        noisy, batch.level.timestep, model.encode_conditions(batch.content, batch.references)
    )
    _, losses = model.compute_denoising_losses(targets, batch)
    torch.testing.assert_close(losses["denoising"], (prediction - batch.noise).square().mean())


def test_refinement_uses_the_extractor_and_changes_neither_its_weights_nor_its_statistics(build_factory):
    state = build_train_state(build_factory(*SMALL, "trainer.images=12"))
    changes, logged_names = [], []
    for _ in range(3):
        before = deepcopy(state.model.extractor.state_dict())
        logged_names.append({name for name in state.step() if name.endswith("contrast")})
        changes.append(
            any(not torch.equal(before[k], v) for k, v in state.model.extractor.state_dict().items())
        )
    assert changes == [True, False, False]
    assert logged_names == [{"extractor/contrast"}, set(), {"generator/contrast"}]


def test_the_tuning_loss_takes_one_unet_pass_and_reaches_both_encoders(build_untrained_generator):
    model, references = build_untrained_generator(*SMALL)
    passes, targets = [], References(references.characters[1:5], references.images[1:5])
    model.requires_grad_().unet.register_forward_hook(lambda *_: passes.append(1))
    model.compute_tuning_loss(references, targets, torch.nn.functional.l1_loss).backward()
    assert len(passes) == 1
    assert min(map(sum_gradients, (model.content_encoder, model.style_encoder))) > 0


def test_a_crop_keeps_most_of_the_image():
    ramp = torch.linspace(0, 1, 32).expand(200, 1, 32, 32)
    crops = crop_randomly(ramp).flatten(1)
    widths = crops.amax(1) - crops.amin(1)
    assert 0.77 < widths.min() < 0.85 < 0.99 < widths.max()


def test_the_published_learning_rates(build_untrained_generator):
    model, _ = build_untrained_generator(*SMALL)
    expected = {0: 1, 215_000: 0.5, 220_000: 1, 435_000: 0.5, 649_999: 0, 660_000: 0.1}
    actual = {step: model.rate_scale(step / TOTAL_STEPS) for step in expected}
    assert actual == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
def test_steps_and_guidance_reuse_the_trained_weights(cli, get_model_options, tmp_path):
    options = (
        *get_model_options("fontdiffuser"),
        *SMALL[1:],
        "trainer.images=12",
        "trainer.previews=0",
        "metrics=l1",
    )
    assert "Training" in cli("run", *options).err
    assert "Training" not in cli("run", *options, "model.steps=2", "model.guidance=3").err
    assert len(list(tmp_path.glob("runs/fontdiffuser-*/**/result.json"))) == 2


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("recipe=published", "a multiple of 8, at least 64"),
        ("model.steps=0", "1 or more"),
        ("model.steps=1001", "1000 or less"),
        ("model.width=7", "must be even"),
    ],
)
def test_an_impossible_config_is_refused(cli, get_model_options, option, expected):
    assert expected in cli.run_expecting_error("run", *get_model_options("fontdiffuser"), option)
