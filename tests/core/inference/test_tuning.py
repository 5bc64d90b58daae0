from pathlib import Path

import numpy as np
import pytest
import torch

from fontbench.errors import UserError
from fontbench.inference.generation import adapt_generator, generate_glyphs, load_references
from fontbench.inference.tuning import TunedGenerator
from fontbench.methods import References
from fontbench.results.result import find_results


def tune(factory, step_count, rate=0.03):
    generator = factory.build_for_inference()
    return generator, TunedGenerator(generator, factory.build, step_count, rate, factory.settings.recipe)


def test_tuning_fits_a_copy_to_the_references_of_each_font(probe, build_factory):
    factory = build_factory("model=probe")
    generator, tuned = tune(factory, 20)
    references = load_references(factory.benchmark, "test5")

    def generate(model, references=references):
        state = adapt_generator(model, references, factory.hardware)
        return generate_glyphs(model, state, references.characters, factory.hardware) / 255

    before, after, truth = generate(generator), generate(tuned), references.images[:, 0].numpy()
    assert np.abs(after - truth).mean() < 0.7 * np.abs(before - truth).mean()
    generate(tuned, References(references.characters[:1], references.images[:1]))
    assert np.array_equal(generate(tuned), after) and np.array_equal(generate(generator), before)


def test_a_generator_without_gradients_is_told_what_to_implement(probe, build_factory, monkeypatch):
    monkeypatch.setattr(probe.Probe, "generate", torch.no_grad(probe.Probe.generate))
    factory = build_factory("model=probe")
    with pytest.raises(UserError, match=r"implement Probe\.compute_tuning_loss"):
        adapt_generator(tune(factory, 1)[1], load_references(factory.benchmark, "test5"), factory.hardware)


def test_a_result_says_whether_it_was_tuned(cli, probe, smoke_options):
    cli("run", "-m", "model=probe", *smoke_options, "generation.tuning_steps=null,2")
    infos = [result.method_info for result in find_results(next(Path("runs").glob("probe-*"))).values()]
    expected = [((), False), (("generation.tuning_steps=2",), True)]
    assert [(info.generation, info.test_time_tuning) for info in infos] == expected
    assert len(probe.seen["training"]) == 1


@pytest.mark.parametrize(("value", "expected"), [("null", 200), ("0", 0), ("7", 7)])
def test_the_shared_option_sets_a_methods_own_tuning(build_factory, value, expected):
    factory = build_factory("model=redraw", f"generation.tuning_steps={value}")
    assert (factory.config.tuning_steps, factory.tuning_steps) == (expected, 0)
    assert factory.has_test_time_tuning == bool(expected)
