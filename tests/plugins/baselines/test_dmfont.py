import logging
import unicodedata
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fontbench.errors import UserError
from fontbench.methods import References, Style
from fontbench.runs.training import build_train_state
from fontbench.toolbox.adversarial import ProjectionDiscriminator
from fontbench_baselines.common.localized import MapClassifier, Scales
from fontbench_baselines.dmfont import DMFontConfig
from fontbench_baselines.dmfont.attention import RelativePosition
from fontbench_baselines.dmfont.memory import DynamicMemory, build_keys
from fontbench_baselines.dmfont.method import DISCRIMINATOR_MULTIPLIERS
from fontbench_baselines.dmfont.networks import Hourglass, Network
from fontbench_baselines.dmfont.sampling import Sampler
from fontbench_baselines.dmfont.slots import split_syllables
from support.synthetic import count_parameters, sum_gradients

SMALL = "model=dmfont", "model.width=4"
IMAGES = torch.rand(4, 1, 32, 32, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def train_state(build_factory):
    return build_train_state(build_factory(*SMALL))


@pytest.fixture
def model(build_untrained_generator):
    return build_untrained_generator(*SMALL, "recipe=published")[0]


def test_parameter_counts():
    with torch.device("meta"):
        network, classifier = Network(DMFontConfig(), 128), MapClassifier(32, 68)
        discriminator = ProjectionDiscriminator(32, 397, 2896, DISCRIMINATOR_MULTIPLIERS)
    unused_count = 263_680  # the release builds a layer that it never calls
    assert count_parameters(network.encoder.stem) == 476_529
    assert list(map(count_parameters, network.encoder.heads)) == [3_657_728] * 3
    assert count_parameters(network.persistent_memory) == 68 * 65_536 + 1_770_240
    assert count_parameters(network.decoder) == 26_195_841 - unused_count
    assert count_parameters(network) == 43_872_242 - unused_count
    assert (count_parameters(discriminator), count_parameters(classifier)) == (41_809_024, 8_426_052)


@given(st.characters(min_codepoint=0xAC00, max_codepoint=0xD7A3))
def test_components_follow_unicode_decomposition(syllable):
    initial, vowel, *final = map(ord, unicodedata.normalize("NFD", syllable))
    expected = [initial - 0x1100, 19 + vowel - 0x1161, 40 + (final[0] - 0x11A7 if final else 0)]
    assert split_syllables(syllable).tolist() == [expected]


def test_data_without_fixed_slots_is_refused_before_training(cli, smoke_options):
    assert "use data=hangul" in cli.run_expecting_error("run", "model=dmfont", *smoke_options)
    assert not list(Path().glob("runs/dmfont*"))


def test_covered_syllables_need_no_content_glyph(model):
    model.context = replace(model.context, content=None)
    outputs = model.generate(model.adapt(References("가깩", IMAGES[:2])), "개깍")
    assert not torch.allclose(*outputs, atol=0.01)


def test_only_references_that_share_a_component_count(model):
    def generate(characters):
        return model.generate(model.adapt(References(characters, IMAGES[: len(characters)])), "개")

    torch.testing.assert_close(generate("가깩냒"), generate("가깩"), atol=1e-3, rtol=0)
    assert not torch.allclose(generate("가깩냐"), generate("가깩"), atol=0.01)


def test_a_read_is_the_mean_of_its_own_fonts_entries():
    entries = Scales(torch.rand(4, 2, 4, 4), torch.rand(4, 3, 2, 2))
    memory = DynamicMemory(
        build_keys(torch.tensor([0, 0, 1, 0]), torch.tensor([[5], [5], [5], [6]])), entries
    )
    read = memory.read(build_keys(torch.tensor([0, 1]), torch.tensor([[5], [5]])))
    for actual, written in zip(read, entries, strict=True):
        torch.testing.assert_close(actual, torch.stack([written[:2].mean(0), written[2]]))


def test_only_the_persistent_memory_outlives_a_step(train_state):
    keys = set(train_state.model.state_dict())
    train_state.step()
    assert set(train_state.model.state_dict()) == keys
    assert {key.split(".")[1] for key in train_state.ema_model.state_dict()} == {
        "encoder",
        "persistent_memory",
        "decoder",
    }


def test_the_pixel_loss_reaches_every_head_and_only_the_targets_persistent_maps(train_state):
    model = train_state.model
    batch = model.sample(train_state.data, train_state.next_step())
    (model.generate_targets(batch)[0] - batch.targets).abs().mean().backward()
    trained_rows = model.network.persistent_memory.maps.weight.grad.any(1).nonzero().flatten()
    assert trained_rows.tolist() == batch.target_components.unique().tolist()
    assert all(sum_gradients(head) > 0 for head in model.network.encoder.heads)


def test_training_reads_the_memory_as_generation_does(train_state):
    model, data = train_state.model.eval(), train_state.data
    batch = model.sample(data, train_state.next_step())
    syllables = {tuple(components): c for c in data.characters for components in split_syllables(c).tolist()}
    references, targets = (
        "".join(syllables[tuple(row)] for row in components[3:].tolist())
        for components in (batch.reference_components, batch.target_components)
    )
    expected = model.generate(model.adapt(References(references, batch.references[3:])), targets)
    torch.testing.assert_close(model.generate_targets(batch)[0][3:], expected, atol=1e-4, rtol=0)


def test_classifying_outputs_trains_the_decoder_and_not_the_classifier(train_state):
    model, step = train_state.model, train_state.next_step()
    batch = model.sample(train_state.data, step)
    model.compute_output_classification_loss(model.generate_targets(batch)[0], batch, step).backward()
    assert sum_gradients(model.network.decoder) > 0 == sum_gradients(model.classifier)


@torch.no_grad()
def test_uncovered_components_come_from_the_content_font_and_are_counted(model, caplog):
    with caplog.at_level(logging.INFO):
        state = model.adapt(References("가A", IMAGES[:2]))
    assert "9 of 12 components" in caplog.text
    content_state = model.adapt(References("깩", model.context.content.drawn("깩")))
    torch.testing.assert_close(
        model.generate(state, "깩"), model.generate(content_state, "깩"), atol=1e-3, rtol=0
    )


def test_other_scripts_are_refused_at_generation(model):
    with pytest.raises(UserError, match="Hangul syllables"):
        model.adapt(References("国", IMAGES[:1]))
    with pytest.raises(UserError, match="国 is not one"):
        model.generate(model.adapt(References("가", IMAGES[:1])), "개国")


def test_targets_consist_of_their_references_components_and_are_not_among_them(train_state):
    sampler = Sampler(train_state.data)
    for target_count in list(range(1, 6)) * 10:
        episode = sampler.sample_episode(Style(1), target_count)
        references, targets = ("".join(character for _, character in glyphs) for glyphs in episode)
        assert (len(references), len(targets)) == (3, target_count)
        assert set(split_syllables(targets).flat) <= set(split_syllables(references).flat)
        assert set(targets).isdisjoint(references)


def test_a_face_of_one_syllable_is_its_own_reference(train_state):
    data = train_state.data
    data.faces = [data.faces[0].restrict_to({"가"})]
    assert Sampler(data).sample_episode(Style(0), 2) == ([(Style(0), "가")] * 3, [(Style(0), "가")] * 2)


def test_relative_logits_equal_their_definition():
    position, query = RelativePosition(4, 3), torch.randn(9, 4)
    (rows, columns), cells = position.tables, list(product(range(3), repeat=2))
    embeddings = torch.stack(
        [rows[k - i + 2] + columns[m - j + 2] for (i, j), (k, m) in product(cells, cells)]
    )
    torch.testing.assert_close(position(query), (query[:, None] * embeddings.view(9, 9, 4)).sum(2))


@pytest.mark.parametrize("side", [4, 8, 12, 16])
def test_the_hourglass_keeps_the_shape(side):
    assert Hourglass(2, side)(torch.rand(2, 2, side, side)).shape == (2, 2, side, side)
