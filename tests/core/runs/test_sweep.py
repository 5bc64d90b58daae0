from pathlib import Path

import pytest

from fontbench.config.compose import compose_config
from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.runs import slurm
from fontbench.runs.sweep import schedule_jobs


def test_a_sweep_continues_after_a_failed_job_and_reports_it(cli, probe, smoke_options):
    outcome = cli.run_unchecked(
        "run", "-m", "model=probe", "model.output=nan,sound", "seed=0,1", *smoke_options
    )
    assert outcome.status == 1
    assert "2 of 4 jobs failed" in outcome.err
    assert outcome.out.count("Protocol ") == 1
    assert "2 seeds" in outcome.out


def test_a_job_is_refused_if_its_source_was_edited_after_the_sweep_started(probe):
    (run_job,) = schedule_jobs({"seed=0": compose_config(Settings, {"model": "probe"})}).values()
    with Path("site/probe.py").open("a") as source:
        print("LEARNING_RATE = 2", file=source)
    with pytest.raises(UserError, match="edited after this sweep started"):
        run_job()


def test_slurm_jobs_that_share_their_weights_become_one(cli, probe, smoke_options, monkeypatch):
    submitted = {}
    monkeypatch.setattr(slurm, "submit_jobs", lambda run, jobs: submitted.update(jobs) or {})
    cli("run", "-m", "model=probe", *smoke_options, "launcher=slurm", "seed=0,1", "generation.seed=0,1")
    seeds = [[(job.seed, job.generation.seed) for job in jobs] for jobs in submitted.values()]
    assert seeds == [[(0, 0), (0, 1)], [(1, 0), (1, 1)]]


@pytest.mark.parametrize(("statement", "flags"), [("1 / 0", ["-m", "seed=0,1"]), ("open('absent')", [])])
def test_an_error_in_a_plugin_names_its_file_and_line(cli, install_plugin, smoke_options, statement, flags):
    source = f"""from fontbench.plugins import GeneratorEntry, hookimpl
class Broken:
    def __init__(self, config, context): {statement}
@hookimpl
def fontbench_generators(): return [GeneratorEntry(name="broken", summary="", target="broken:Broken")]
"""
    install_plugin("broken", source)
    assert "broken.py:3" in cli.run_unchecked("run", "model=broken", *smoke_options, *flags).err
