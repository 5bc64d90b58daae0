import numpy as np
import pytest
import torch
from PIL import Image, ImageFilter

from fontbench.glyphs.tensors import to_pixels, to_tensor
from fontbench.methods import Step
from fontbench.runs.training import build_train_state
from fontbench.toolbox.losses import signed_l1
from fontbench_baselines.agisnet.losses import (
    MAX_SIGMA,
    MIN_SIGMA,
    apply_gaussian_blur,
    contextual_loss,
    sample_crop_pairs,
)
from fontbench_baselines.agisnet.method import Batch, compute_discriminator_losses
from fontbench_baselines.agisnet.networks import Discriminator, Network
from support.synthetic import count_parameters, sum_gradients


def encode_random_images(network, count=1):
    return network.content_encoder(torch.rand(count, 1, 32, 32)), network.style_encoder(
        torch.rand(count, 4, 32, 32)
    )


def test_parameter_counts_with_three_channels():
    with torch.device("meta"):
        small, large, discriminator = Network(32, 64, 4, 3), Network(32, 128, 4, 3), Discriminator(32, 3)
    assert list(map(count_parameters, small.children())) == [1_568_576, 1_571_168, 7_339_774, 9_137_435, 948]
    assert (count_parameters(large), count_parameters(discriminator)) == (28_138_605, 169_185)


def test_the_texture_decoder_reads_the_shape_decoder_and_not_the_reverse():
    network = Network(4, 32, 4)
    network.decode(*encode_random_images(network))[0].sum().backward()
    assert sum_gradients(network.texture_decoder) == 0
    network.zero_grad()
    network.decode(*encode_random_images(network))[1].sum().backward()
    assert sum_gradients(network.shape_decoder) > 0


def test_both_inputs_reach_the_output_through_the_skips():
    network = Network(4, 32, 4).eval()
    (content, style), (other_content, other_style) = (
        encode_random_images(network),
        encode_random_images(network),
    )
    texture = network.decode(content, style)[1]
    assert not torch.equal(texture, network.decode([*other_content[:-1], content[-1]], style)[1])
    assert not torch.equal(texture, network.decode(content, [*other_style[:-1], style[-1]])[1])


@pytest.mark.parametrize("name", ["shape", "texture", "local"])
def test_each_adversarial_loss_of_a_training_step_reaches_the_generator(build_factory, monkeypatch, name):
    train_state = build_train_state(
        build_factory("model=agisnet", "model.width=4", "recipe.adversarial_start=0")
    )
    losses = {}
    monkeypatch.setattr(Step, "update", lambda _, optimiser, terms: losses.update({optimiser: terms}))
    train_state.step()
    losses["generator"][name].backward()
    assert sum_gradients(train_state.model.network) > 0


def test_blurred_crops_are_labelled_fake():
    images = torch.rand(2, 1, 32, 32)
    predicts_real = {"local": lambda pairs: torch.ones(len(pairs))}
    assert compute_discriminator_losses(predicts_real, {}, Batch(images, images, images, images)) == {
        "blur": 1
    }


def test_crops_are_contiguous_windows_of_their_own_image_at_every_position():
    images = torch.arange(50 * 34 * 34.0).view(50, 1, 34, 34)
    corners = set()
    for image, pair in zip(images[:, 0], sample_crop_pairs(images), strict=True):
        for crop in pair:
            row, column = divmod(int(crop[0, 0] - image[0, 0]), 34)
            assert torch.equal(crop, image[row : row + 32, column : column + 32])
            corners.add((row, column))
    assert len(corners) == 9


def test_the_blur_equals_pillows_at_each_images_sigma():
    pixels = (
        np.random.default_rng(0).integers(2, size=(21, 8, 8), dtype=np.uint8).repeat(4, 1).repeat(4, 2) * 255
    )
    sigmas = torch.empty(len(pixels)).uniform_(MIN_SIGMA, MAX_SIGMA)
    expected = [
        Image.fromarray(image).filter(ImageFilter.GaussianBlur(sigma))
        for image, sigma in zip(pixels, sigmas.tolist(), strict=True)
    ]
    errors = np.abs(to_pixels(apply_gaussian_blur(to_tensor(pixels), sigmas)) - np.array(expected, int))
    assert errors.mean() < 0.005  # in grey levels; only a tie can round differently


def test_the_contextual_loss_ignores_positions():
    torch.manual_seed(0)
    output, target = torch.randn(2, 2, 8, 4, 4)
    shuffled = output.flatten(2)[..., torch.randperm(16)].view_as(output)
    torch.testing.assert_close(contextual_loss(shuffled, target), contextual_loss(output, target))
    assert contextual_loss(target, target) == pytest.approx(0, abs=0.01)


def test_fine_tuning_fits_the_references_and_leaves_the_pretrained_weights_unchanged(
    build_untrained_generator,
):
    model, references = build_untrained_generator(
        "model=agisnet", "model.finetune_steps=12", "model.finetune_references=4"
    )
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    with torch.no_grad():
        tuned_state = model.adapt(references)
        model.config.finetune_steps = 0
        errors = [
            signed_l1(model.generate(state, references.characters[:4]), references.images[:4])
            for state in (tuned_state, model.adapt(references))
        ]
    assert errors[0] < errors[1]
    torch.testing.assert_close(dict(model.state_dict()), before, rtol=0, atol=0)
