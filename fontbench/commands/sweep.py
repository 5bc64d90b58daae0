"""The `-m` flag, which `run` and `evaluate` share."""

import logging
from collections.abc import Callable, Mapping, Sequence

from fontbench.commands.report import print_report
from fontbench.config.overrides import parse_quoted_overrides
from fontbench.config.sweeps import expand_sweep
from fontbench.errors import FontbenchError, describe_plugin_error, format_truncated_list
from fontbench.plugins.loggers import list_plugin_packages
from fontbench.runs.pipeline import Results
from fontbench.runtime import distributed

log = logging.getLogger(__name__)
SWEEP_FLAGS = ("-m", "--multirun")


def parse_jobs(arguments: Sequence[str]) -> dict[str, dict[str, str]]:
    """The options of each job, by the values that the sweep gives it. A single job's name is empty."""
    values = parse_quoted_overrides(argument for argument in arguments if argument not in SWEEP_FLAGS)
    return expand_sweep(values, is_multirun=bool(set(arguments) & set(SWEEP_FLAGS)))


def run_jobs(jobs: Mapping[str, Callable[[], Results]]) -> None:
    """Prints one table for all jobs. In a sweep, a failed job does not stop the others."""
    if "" in jobs:
        print_report(jobs[""]())
        return
    results: Results = {}
    failed_names = []
    for index, (name, get_results) in enumerate(jobs.items(), 1):
        log.info("Job %d of %d: %s", index, len(jobs), name)
        try:
            results |= get_results()
        except Exception as error:
            if distributed.get_world_size() > 1:  # the other ranks may be anywhere in the job
                raise
            log.error("%s failed: %s", name, describe_plugin_error(error, list_plugin_packages()))
            failed_names.append(name)
    print_report(results)
    if failed_names:
        raise FontbenchError(
            f"{len(failed_names)} of {len(jobs)} jobs failed: {format_truncated_list(failed_names)}"
        )
