"""A model is tested here by being registered."""

from pathlib import Path

import pytest

from fontbench.plugins.registry import get_registry
from fontbench.runs.training import build_train_state
from support.synthetic import HANGUL_MODELS, build_store, get_characters

MODELS = list(get_registry().generators)
METHODS = [name for name, entry in get_registry().generators.items() if not entry.control]


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_the_conformance_checks_pass(cli, get_model_options, model):
    options = get_model_options(model)
    if model == "median":  # the three nearest of three training faces are the same for every font
        roles = ("content", *["train"] * 5, "validation", "test", "test")
        options.append(f"data.path={build_store(Path('store'), roles=roles).directory}")
    assert "ok  is the same after saving and loading" in cli("plugin", "check", *options).out


@pytest.mark.slow
@pytest.mark.parametrize("model", METHODS)
def test_the_published_recipe_at_128_px_through_every_phase(build_factory, model):
    large = build_store(Path("large"), size=128, characters=get_characters(model)[:30])
    options = f"data.path={large.directory}", "recipe=published", "trainer.images=4", "trainer.batch=2"
    state = build_train_state(build_factory(f"model={model}", *options, "recipe.pretrained=true"))
    phases, logged = set(), {}
    while state.completed_steps < state.step_schedule.steps:
        phases.add(state.step_schedule.get_phase(state.completed_steps))
        logged |= state.step()
    assert phases == {phase.name for phase in state.model.schedule.phases}
    assert {name.partition("/")[0] for name in logged} >= {
        name for name in state.optimisers if name.startswith("discriminator")
    }
    assert all(value.isfinite() for value in logged.values())
    assert state.has_finite_weights()


@pytest.mark.slow
def test_a_sweep_over_all_methods_ends_in_one_table(cli, smoke_options):
    options = "trainer.images=8", "trainer.precision=bfloat16", "recipe.adversarial_start=0", "references=4"
    methods = [name for name in METHODS if name not in HANGUL_MODELS]
    table = cli("run", "-m", f"model={','.join(methods)}", *smoke_options, *options).out
    assert table.count("Protocol ") == 1
    assert all(f"\n{name} (" in table for name in MODELS if name not in HANGUL_MODELS)
    assert "fgtr (reconstructed" in table
    models_with_pairs = {
        row["model"] for row in cli("report", "format=csv").rows if row["given_pairs"] == "True"
    }
    assert models_with_pairs == {"dgfont", "cffont"}


@pytest.mark.parametrize(
    "model", [name for name in METHODS if get_registry().generators[name].reads_training_faces]
)
def test_reading_training_faces_shows_training_no_unseen_character(build_factory, store, model):
    factory = build_factory(f"model={model}")
    unseen, state = store.catalogue.unseen[0], build_train_state(factory)
    for context in (state.model.context, state.ema_model.context):
        assert not any(unseen in face for face in (context.content.glyphs, *context.training_faces))
    assert [face.name for face in factory.context.training_faces if unseen in face] == [
        "train1",
        "train2",
        "train3",
    ]


def test_a_size_that_a_method_cannot_generate_is_refused(cli, smoke_options):
    odd = build_store(Path("odd"), size=40)
    assert "multiple of 16" in cli.run_expecting_error(
        "run", "model=fsfont", *smoke_options, f"data.path={odd.directory}"
    )
