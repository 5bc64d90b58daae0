import torch

from fontbench.toolbox.adversarial import ProjectionDiscriminator, hinge_loss


def test_the_discriminator_applies_the_same_labels_to_each_set():
    discriminator = ProjectionDiscriminator(4, 3, 5).eval()
    images, fonts, characters = torch.rand(4, 1, 32, 32), torch.tensor([0, 2]), torch.tensor([4, 1])
    logits, features = discriminator(images, fonts, characters)
    torch.testing.assert_close(logits[1:], discriminator(images[2:], fonts, characters)[0])
    assert logits.shape == (2, 2, 2)
    assert len(features) == 6


def test_the_hinge_is_summed_over_heads_and_zero_beyond_the_margin():
    assert hinge_loss(torch.full((3, 2), 1.5), torch.full((3, 2), -1.0)) == 0
    assert hinge_loss(torch.zeros(3, 2), torch.zeros(3, 2)) == 4
