"""Every registered method can be tuned on its references, and can start from its own weights."""

from pathlib import Path

import pytest

from fontbench.plugins.registry import get_registry
from fontbench.results.result import find_results

METHODS = [name for name, entry in get_registry().generators.items() if not entry.control]


@pytest.mark.slow
@pytest.mark.parametrize("model", METHODS)
def test_a_continued_run_changes_with_tuning(cli, get_model_options, model):
    budget = "trainer.images=4", "trainer.batch=2", "trainer.previews=0", "scored=2"
    cli("run", *get_model_options(model), *budget, "metrics=none", "results=first")
    (first,) = Path("first").glob(f"{model}-*")
    cli(
        "run",
        "-m",
        f"init={first}",
        "trainer.previews=0",
        "metrics=l1",
        "references=4",
        "generation.tuning_steps=0,8",
    )
    results = [result for result in find_results(Path("runs")).values() if result.method_info.model == model]
    assert [result.method_info.test_time_tuning for result in results] == [False, True]
    assert results[0].glyphs_sha256 != results[1].glyphs_sha256
