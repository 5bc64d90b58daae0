from dataclasses import replace

import pytest
import torch

from fontbench.glyphs.tensors import to_tensor
from fontbench.methods import References
from fontbench.runs.training import build_train_state
from fontbench_baselines.cffont.fusion import CONTENT_FONT, compute_fusion_weights, select_basis_fonts
from fontbench_baselines.cffont.method import FUSED_PHASE
from fontbench_baselines.cffont.projection import projected_character_loss
from support.synthetic import count_parameters


def test_fusion_adds_no_parameter(build_untrained_generator):
    assert count_parameters(build_untrained_generator("model=cffont")[0]) == count_parameters(
        build_untrained_generator("model=dgfont", "model.max_kernel=7", "model.layout_transform=false")[0]
    )


def test_a_basis_fonts_references_select_that_font(build_untrained_generator, store):
    model, references = build_untrained_generator("model=cffont", "model.refinement_steps=0")
    basis_references = References(
        references.characters, to_tensor(store.faces["train2"].read(references.characters))
    )
    assert model.adapt(basis_references).distances.argmin() == 1


def test_fusion_weights_cover_the_nearest_fonts_that_have_the_character():
    is_present = torch.tensor([[1, 1, 1], [1, 0, 1], [1, 0, 0], [0, 0, 0]], dtype=torch.bool)
    distances = torch.tensor([4.0, 1.0, 2.0]).log().expand(4, -1)
    indices, weights = compute_fusion_weights(distances, is_present, temperature=1, top=2)
    assert indices.tolist() == [[1, 2], [2, 0], [0, CONTENT_FONT], [CONTENT_FONT, CONTENT_FONT]]
    torch.testing.assert_close(weights, torch.tensor([[2 / 3, 1 / 3], [2 / 3, 1 / 3], [1, 0], [1, 0]]))


def test_training_fuses_as_inference_does_and_follows_a_loaded_basis(build_factory):
    options = "model.width=4", "model.basis=2", "recipe.aligned=0", "recipe.warm_up=0"
    train_state = build_train_state(build_factory("model=cffont", *options))
    model, step = train_state.model, replace(train_state.next_step(), phase=FUSED_PHASE)
    glyphs, batch = train_state.data.draw_targets(3), model.sample(train_state.data, step)
    face_distances = 0.02 * torch.rand(3, 2)
    model.load_state_dict(
        model.state_dict() | {"basis": torch.tensor([1, 2]), "face_distances": face_distances.clone()}
    )
    batch = replace(batch, content=model.load_content(glyphs, train_state.data, step))
    expected = model.fuse_content([c for _, c in glyphs], face_distances[[style.face for style, _ in glyphs]])
    torch.testing.assert_close(model.encode_content(batch, step), expected)


def test_one_hot_weights_give_dgfonts_features_for_that_font(build_untrained_generator, store):
    model, _ = build_untrained_generator("model=cffont", "recipe.content=drawn")
    fused = model.fuse_content("的一", torch.tensor([[9.0, 9.0, 0.0]] * 2))
    torch.testing.assert_close(
        fused, model.content_encoder(to_tensor(store.faces["train3"].read("的一"))), atol=1e-4, rtol=0
    )


def test_the_projected_loss_grows_with_distance_where_l1_does_not():
    def render_bar(shift, ink=1.0):
        image = torch.ones(1, 1, 80, 80)
        image[..., 36:44, 30 + shift : 34 + shift] = 1 - ink
        return image

    assert [
        float(projected_character_loss(render_bar(s), render_bar(0))) for s in (0, 4, 8, 16)
    ] == pytest.approx([0, 2.53, 5.06, 10.12], abs=0.02)
    assert projected_character_loss(render_bar(0, ink=0.5), render_bar(0)) < 0.01
    assert projected_character_loss(render_bar(0, ink=0), render_bar(0)).isfinite()


def test_refinement_lowers_the_reference_loss_and_zero_steps_keep_the_mean(build_untrained_generator):
    losses = []
    for steps in (0, 10):
        model, references = build_untrained_generator(
            "model=cffont", f"model.refinement_steps={steps}", "model.shots=4"
        )
        state, images = model.adapt(references), references.images[:4]
        assert torch.equal(state.code, model.compute_codes(images).mean(0, keepdim=True)) == (steps == 0)
        losses.append(
            model.compute_reconstruction_loss(model.generate(state, references.characters[:4]), images)
        )
    assert losses[1] < losses[0]


def test_the_basis_has_one_distinct_font_from_each_cluster():
    positions = torch.tensor([0.0, 0.01, 0.02, 1.0, 1.01, 3.0, 3.01, 3.02])
    assert [
        round(float(positions[font]))
        for font in select_basis_fonts((positions[:, None] - positions).abs(), 3)
    ] == [
        0,
        1,
        3,
    ]
    assert select_basis_fonts(torch.zeros(3, 3), 3) == [0, 1, 2]


def test_the_content_encoder_is_frozen_in_the_second_phase(build_factory):
    train_state = build_train_state(build_factory("model=cffont"))
    while train_state.completed_steps <= train_state.step_schedule.phase_starts[FUSED_PHASE]:
        train_state.step()
    before = [weight.clone() for weight in train_state.model.content_encoder.parameters()]
    assert "generator/content" not in train_state.step()
    for generator in (train_state.model, train_state.ema_model):
        torch.testing.assert_close(list(generator.content_encoder.parameters()), before, rtol=0, atol=0)
