import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fontbench.errors import UserError
from fontbench.glyphs.warp import warp_glyphs
from fontbench.runs.training import build_train_state
from fontbench_baselines.common.layout import (
    LayoutBatch,
    LayoutTransformer,
    compute_layout_loss,
    warp_training_content,
)


def draw_rectangle(half_width, half_height):
    image = torch.ones(1, 1, 32, 32)
    image[..., 15 - half_height : 17 + half_height, 15 - half_width : 17 + half_width] = 0
    return image


def test_a_new_transformer_leaves_glyphs_unchanged():
    images = torch.rand(3, 1, 32, 32)
    torch.testing.assert_close(warp_glyphs(images, LayoutTransformer(8)(torch.randn(3, 8))), images)


@given(st.integers(0, 31), st.integers(0, 31))
def test_the_loss_is_proportional_to_the_distance_of_strokes_that_do_not_overlap(first, second):
    images = torch.ones(2, 1, 1, 32, 32)
    images[0, ..., first] = images[1, ..., second] = 0
    assert compute_layout_loss(*images).item() == pytest.approx(10 * abs(first - second) / 64, abs=1e-3)


def test_the_loss_alone_teaches_each_style_its_extent():
    torch.manual_seed(0)
    content, targets = (
        draw_rectangle(9, 9).repeat(2, 1, 1, 1),
        torch.cat([draw_rectangle(13, 9), draw_rectangle(9, 6)]),
    )
    transformer, styles = LayoutTransformer(16), torch.randn(2, 16)
    optimiser = torch.optim.Adam(transformer.parameters(), 1e-3)
    for _ in range(80):
        optimiser.zero_grad()
        compute_layout_loss(warp_glyphs(content, transformer(styles)), targets).backward()
        optimiser.step()
    expected = torch.tensor([[10 / 14, 1], [1, 10 / 7]])
    torch.testing.assert_close(transformer(styles).diagonal(0, 1, 2), expected, atol=0.08, rtol=0)


def test_an_aligned_sample_keeps_its_skeleton():
    content, content_font, targets = torch.rand(3, 2, 1, 32, 32)
    matrix = 0.8 * torch.eye(2, 3)
    images, _ = warp_training_content(
        content, LayoutBatch(content_font, torch.tensor([True, False])), matrix, targets
    )
    assert torch.equal(images, torch.stack([content[0], warp_glyphs(content_font, matrix)[1]]))


@pytest.mark.parametrize("model", ["dgfont", "fgtr"])
def test_training_updates_the_transformer_and_generation_applies_it(
    build_factory, build_untrained_generator, model
):
    train_state = build_train_state(build_factory(f"model={model}"))
    assert train_state.step()["generator/layout"] > 0
    assert train_state.model.layout.weight.any()

    generator, references = build_untrained_generator(f"model={model}")
    unwarped = generator.generate(generator.adapt(references), "的")
    generator.layout.bias.fill_(1)
    assert not torch.allclose(generator.generate(generator.adapt(references), "的"), unwarped)


def test_dgfont_refuses_a_layout_transform_without_pairs(build_factory):
    options = "model=dgfont", "recipe=published", "model.width=4", "model.layout_transform=true"
    with pytest.raises(UserError, match="needs a recipe with pairs"):
        build_train_state(build_factory(*options)).step()
