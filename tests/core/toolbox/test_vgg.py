import pytest
import torch

from fontbench.toolbox import winograd
from fontbench.toolbox.vgg import RELU2_2, RELU3_3, VggFeatures, get_vgg_features, perceptual_loss


def test_the_perceptual_loss_is_zero_only_for_the_target():
    vgg, images = get_vgg_features((RELU2_2,), torch.device("cpu")), torch.rand(2, 1, 32, 32)
    assert perceptual_loss(vgg, images, images) == pytest.approx(0)
    assert perceptual_loss(vgg, images, 1 - images) > 0.1


def test_loading_vgg_leaves_the_global_rng_unchanged():
    """Otherwise the first font that a process fine-tunes would get other random numbers than the rest."""
    rng_state = torch.get_rng_state()
    VggFeatures([RELU2_2])
    assert torch.equal(torch.get_rng_state(), rng_state)


def test_winograd_layers_give_the_loss_and_gradient_of_direct_ones(monkeypatch):
    torch.manual_seed(0)
    vgg, (output, target) = VggFeatures([RELU2_2, RELU3_3]), torch.rand(2, 4, 1, 64, 64)
    results = []
    for is_enabled in (False, True):
        monkeypatch.setattr(winograd, "_HAS_ONLY_AVX2", is_enabled)
        loss = perceptual_loss(vgg, output.requires_grad_(), target)
        results.append((loss.item(), torch.autograd.grad(loss, output)[0]))
    (expected_loss, expected_gradient), (loss, gradient) = results
    assert loss == pytest.approx(expected_loss, rel=1e-5)
    assert 0 < (gradient - expected_gradient).norm() < 0.01 * expected_gradient.norm()
