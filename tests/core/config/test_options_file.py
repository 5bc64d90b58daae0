from pathlib import Path

import pytest
import yaml

from fontbench.config.overrides import parse_overrides
from fontbench.runs.initialisation import compose_run

NESTED = """\
defaults:
  - model: fgtr
  - override /data: fonts
  - _self_
model:
  depths: [2, 2, 4, 2]
data: {chars: 5E38, test: [a, b], content: no}
trainer:
  images: 1e5  # a comment
scored: ~
seed: 3
"""
OPTIONS = (
    *("model=fgtr", "data=fonts", "model.depths=2,2,4,2", "data.chars=5E38", "data.test=a,b"),
    *("data.content=no", "trainer.images=100000", "scored=null"),
)


def compose(*arguments):
    return compose_run(parse_overrides(arguments))


@pytest.mark.parametrize(
    "arguments",
    [
        ["config=conf/mine.yaml"],
        ["--config-name", "mine", "--config-path", "conf"],
        ["--config-dir=conf", "-cn=mine.yaml"],
    ],
)
def test_a_file_gives_the_settings_that_the_command_line_would(arguments):
    Path("conf").mkdir()
    Path("conf/mine.yaml").write_text(NESTED, encoding="utf-8-sig")
    assert compose("seed=1", *arguments) == compose(*OPTIONS, "seed=1")


def test_the_printed_config_is_complete_and_runs_nothing(cli):
    options = *OPTIONS, "results=elsewhere", "slurm.minutes=5"
    Path("job.yaml").write_text(cli("run", *options, "--cfg", "job").out, encoding="utf-8")
    assert compose("config=job.yaml") == compose(*options)
    assert compose("config=job.yaml", "model=fsfont").model == compose("model=fsfont").model
    jobs = yaml.safe_load_all(cli("run", "model=fsfont", "seed=range(3)", "--cfg=job").out)
    assert [job["seed"] for job in jobs] == [0, 1, 2]
    assert not Path("elsewhere").exists() and not Path("runs").exists()


def test_a_run_is_replayed_from_its_config_and_varied_from_an_edited_copy(cli, probe, smoke_options):
    cli("run", "model=probe", *smoke_options, "model.label=a,b", "seed=2")
    (path,) = Path("runs").glob("probe-*/config.yaml")
    stored = path.read_text(encoding="utf-8")
    cli("run", f"config={path}")
    assert path.read_text(encoding="utf-8") == stored and len(probe.seen["training"]) == 1
    Path("edited.yaml").write_text(stored.replace("\nseed: 2", "\nseed: 5"), encoding="utf-8")
    assert compose("config=edited.yaml").seed == 5


ALIASES = "a0: &a0 {x: {}}\n" + "".join(f"a{i + 1}: &a{i + 1} {{x: *a{i}, y: *a{i}}}\n" for i in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: fsfont\nseed: [1\n", "line 3, is not valid YAML"),
        ("- model=fsfont", "must hold options"),
        ("model=fsfont", "must hold options"),
        ("model: fsfont\nseeds: 1", "did you mean seed?"),
        ("model: fsfont\ntrainer.images: 1.55e1", "has the wrong type"),
        pytest.param(ALIASES, "more than 10,000 options", id="aliases"),
        pytest.param("a: " + "[" * 5000, "", id="nesting"),
    ],
)
def test_a_bad_file_gets_one_line(cli, text, message):
    Path("bad.yaml").write_text(text, encoding="utf-8")
    assert message in cli.run_expecting_error("run", "config=bad.yaml")
