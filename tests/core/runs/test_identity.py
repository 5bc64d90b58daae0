import json
import sys
from dataclasses import field, make_dataclass, replace
from pathlib import Path

import pytest

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import RECIPES, Settings
from fontbench.files import write_record
from fontbench.plugins.registry import get_registry
from fontbench.plugins.revisions import DECLARED_SOURCES_VARIABLE, get_declared_sources_path
from fontbench.plugins.source import compute_package_digest
from fontbench.runs.config_file import write_config
from fontbench.runs.data import open_benchmark
from fontbench.runs.directory import get_run_directory
from fontbench.runs.identity import find_code_mismatch
from fontbench.runs.loading import load_run

ENTRIES = """
    from fontbench.plugins import GeneratorEntry, MetricEntry, hookimpl

    @hookimpl
    def fontbench_generators():
        return [GeneratorEntry(name="faded", summary="", target="faded_method:Faded")]

    @hookimpl
    def fontbench_metrics():
        return [
            MetricEntry(name="ink", label="Ink", summary="", target="ink_metric:Ink", higher_is_better=True)
        ]
"""
MODULES = {
    "faded_method": """
from fontbench.methods import Generator

class Faded(Generator):
    def adapt(self, references):
        return None

    def generate(self, state, characters):
        return self.context.content(characters) * {factor}
""",
    "ink_metric": """
from fontbench.scoring.metric import Metric

class Ink(Metric):
    def score(self, generated, case):
        return generated.mean((1, 2, 3)).numpy() * {factor}
""",
}


@pytest.fixture
def set_factor(install_plugin, monkeypatch):
    """Installs a method and a metric, and returns a function that edits the source of either."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    install_plugin("editable", ENTRIES)

    def write_module(name, factor):
        Path("site", f"{name}.py").write_text(MODULES[name].format(factor=factor))
        sys.modules.pop(name, None)

    for name in MODULES:
        write_module(name, 1)
    return write_module


def read_scores(cli, metric, model="faded"):
    rows = cli("report", "format=csv").rows
    return {row["label"]: row[metric] for row in rows if (row["model"], row["split"]) == (model, "UFUC")}


def test_evaluating_with_edited_code_leaves_the_runs_result_unchanged(cli, set_factor, smoke_options):
    expected_output = cli("run", "model=faded", *smoke_options).out
    (run_directory,) = Path("runs").glob("faded-*")
    ((label, score),) = read_scores(cli, "l1").items()
    set_factor("faded_method", 0.5)
    cli("evaluate", f"run={run_directory}")
    scores = read_scores(cli, "l1")
    assert scores.pop(label) == score
    ((edited_label, edited_score),) = scores.items()
    assert "evaluated_with=" in edited_label
    assert edited_score != score
    set_factor("faded_method", 1)
    assert cli("run", "model=faded", *smoke_options).out == expected_output


def test_an_edited_method_gets_a_new_run(cli, set_factor, smoke_options):
    for factor, run_count in (("1", 1), ("1  # a comment", 1), ("0.5", 2)):
        set_factor("faded_method", factor)
        Path("site/script.py").write_text(f"print({factor}\n)")
        cli("run", "model=faded", *smoke_options)
        assert len(list(Path("runs").glob("faded-*"))) == run_count
    assert len(set(read_scores(cli, "l1").values())) == 2


def test_an_edited_metric_is_computed_again_and_never_shares_a_column(cli, set_factor, smoke_options):
    cli("run", "model=faded", *smoke_options, "metrics=ink")
    (score,) = read_scores(cli, "ink").values()
    set_factor("ink_metric", 100)
    cli("run", "model=blank", *smoke_options, "metrics=ink")
    assert read_scores(cli, "ink", "blank") == {"blank (control)": "100.0"}
    assert list(read_scores(cli, "ink").values()) == [""]
    cli("run", "model=faded", *smoke_options, "metrics=ink")
    assert [*map(float, read_scores(cli, "ink").values())] == pytest.approx([100 * float(score)])


def test_an_edited_control_is_generated_again(cli, smoke_options, monkeypatch):
    cli("run", "model=blank", *smoke_options)
    declared = json.loads(get_declared_sources_path().read_text())
    Path("declared.json").write_text(json.dumps(declared | {"fontbench_baselines.controls": "other"}))
    with monkeypatch.context() as patch:
        patch.setenv(DECLARED_SOURCES_VARIABLE, "declared.json")
        assert "blank (control, code=" in cli("run", "model=blank", *smoke_options).out
    assert "blank (control)" in cli("run", "model=blank", *smoke_options).out


def test_the_package_digest_of_format_1_identifies_unchanged_code(probe):
    settings = compose_config(Settings, {"model": "probe"})
    settings.changes = [f"code={compute_package_digest('probe')}"]
    assert find_code_mismatch(settings) is None
    with Path("site/probe.py").open("a") as source:
        print("LEARNING_RATE = 2", file=source)
    assert find_code_mismatch(settings)


@pytest.fixture
def update_fsfont(monkeypatch):
    """Changes FSFont's entry as a release would: the declared source stays equal."""
    monkeypatch.setattr(RECIPES["short"], "revision", 99)
    generators = get_registry().generators
    entry = generators["fsfont"]

    def update(*fields, revision=entry.revision):
        config = make_dataclass("Config", fields, bases=(entry.config,), module=entry.config.__module__)
        monkeypatch.setitem(generators, "fsfont", replace(entry, config=config, revision=revision))

    return update


def test_only_a_revision_or_an_option_away_from_its_neutral_value_changes_the_directory(
    update_fsfont, smoke_options
):
    def get_name(*options):
        settings = compose_config(Settings, parse_overrides(["model=fsfont", *smoke_options, *options]))
        return get_run_directory(settings, open_benchmark(settings).protocol).name

    original = get_name()
    update_fsfont(("added", int, 3), ("added_sizes", tuple[int, ...], (1, 2)))
    assert get_name() == original != get_name("model.added=4")
    update_fsfont(("added", int, field(default=3, metadata={"neutral": 0})))
    assert get_name() != original
    update_fsfont(revision=99)
    assert get_name() != original


def test_an_option_that_a_stored_run_lacks_takes_its_neutral_value(update_fsfont, smoke_options):
    settings = compose_config(Settings, parse_overrides(["model=fsfont", *smoke_options]))
    write_config(Path("run"), settings)
    write_record(Path("run/protocol.json"), open_benchmark(settings).protocol)
    Path("run/weights.safetensors").touch()
    update_fsfont(("added", int, 3), ("changed", int, field(default=3, metadata={"neutral": 0})), revision=99)
    restored = load_run(Path("run"), {}).settings
    assert (restored.model.added, restored.model.changed) == (3, 0)
    assert restored.model_revision == settings.model_revision
