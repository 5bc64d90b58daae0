"""The jobs of a sweep, here or on Slurm."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from fontbench.config.checks import select_metrics
from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.plugins.registry import get_registry
from fontbench.plugins.revisions import compute_code_digest
from fontbench.runs import slurm
from fontbench.runs.data import open_benchmark
from fontbench.runs.directory import get_run_directory
from fontbench.runs.pipeline import Results, run


def schedule_jobs(jobs: Mapping[str, Settings]) -> dict[str, Callable[[], Results]]:
    """For each job, a function that runs it, or waits for it, and returns its results."""
    if any(settings.launcher == "slurm" for settings in jobs.values()):
        return slurm.submit_jobs(run, _group_by_run_directory(jobs))
    return {name: partial(_run_unless_edited, job, _compute_code_digests(job)) for name, job in jobs.items()}


def _group_by_run_directory(jobs: Mapping[str, Settings]) -> dict[str, list[Settings]]:
    """Jobs that differ only in generation or scoring share their weights, so they must run in turn."""
    protocols = {}
    names: dict[Path, list[str]] = defaultdict(list)
    for name, settings in jobs.items():
        if (key := repr((settings.data_name, settings.data, settings.scored))) not in protocols:
            # The data is prepared here, as compute nodes often have no network.
            protocols[key] = open_benchmark(settings).protocol
        names[get_run_directory(settings, protocols[key])].append(name)
    return {"; ".join(group): [jobs[name] for name in group] for group in names.values()}


def _compute_code_digests(settings: Settings) -> list[str]:
    entry = get_registry().generators[settings.model_name]
    return [compute_code_digest(entry), *map(compute_code_digest, select_metrics(settings))]


def _run_unless_edited(settings: Settings, expected_digests: list[str]) -> Results:
    """This process keeps the modules that earlier jobs imported, so they would run under the new digest."""
    if _compute_code_digests(settings) != expected_digests:
        raise UserError("the source was edited after this sweep started; repeat the command to use the edit")
    return run(settings)
