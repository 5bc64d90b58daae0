"""Sends a sweep to Slurm as one job array, through submitit."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from fontbench.config.schema import Settings
from fontbench.errors import FontbenchError, UserError, describe_error, get_first_line
from fontbench.plugins.loggers import attach_log_handler
from fontbench.runs.pipeline import Results

log = logging.getLogger(__name__)
REQUEUES_AFTER_TIMEOUT = 100


class Job:
    def __init__(self, run: Callable[[Settings], Results], variants: Sequence[Settings]) -> None:
        self.run, self.variants = run, variants

    def __call__(self) -> Results | str:
        try:
            with attach_log_handler(logging.StreamHandler()):
                return {path: result for item in self.variants for path, result in self.run(item).items()}
        except (FontbenchError, OSError) as error:
            return describe_error(error)

    def checkpoint(self) -> Any:
        """Submitit calls this on pre-emption and at the time limit. The job resumes from its directory."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def submit_jobs(
    run: Callable[[Settings], Results], jobs: Mapping[str, Sequence[Settings]]
) -> dict[str, Callable[[], Results]]:
    """For each job, a function that waits for its results."""
    import submitit

    first, *others = chain.from_iterable(jobs.values())
    slurm, log_directory = first.slurm, first.results / "slurm"
    if any((other.slurm, other.trainer.devices) != (slurm, first.trainer.devices) for other in others):
        raise UserError("the jobs of one sweep share their slurm.* options and trainer.devices")
    gpu_count = 0 if first.trainer.device == "cpu" else first.trainer.devices
    try:
        executor = submitit.AutoExecutor(
            log_directory, slurm.executor, slurm_max_num_timeout=REQUEUES_AFTER_TIMEOUT
        )
    except RuntimeError:
        raise UserError(
            "Slurm's srun is not on this machine; run this on a login node, or use launcher=local"
        ) from None
    optional_parameters = {
        "partition": slurm.partition,
        "account": slurm.account,
        "qos": slurm.qos,
        "constraint": slurm.constraint,
    }
    executor.update_parameters(
        name="fontbench",
        timeout_min=slurm.minutes,
        cpus_per_task=slurm.cpus * first.trainer.devices,
        mem_gb=slurm.memory_gb,
        slurm_array_parallelism=slurm.at_once,
        **({"gpus_per_node": gpu_count} if gpu_count else {}),
        **{f"slurm_{name}": value for name, value in optional_parameters.items() if value},
    )
    try:
        submitted = executor.submit_array([Job(run, variants) for variants in jobs.values()])
    except RuntimeError as error:
        raise UserError(
            f"Slurm refused the jobs ({get_first_line(error)}); check the slurm.* options"
        ) from None
    log.info(
        "Submitted %d jobs; logs are in %s. They continue if you stop this command.", len(jobs), log_directory
    )
    return {name: partial(_wait_for_results, job) for name, job in zip(jobs, submitted, strict=True)}


def _wait_for_results(job: Any) -> Results:
    try:
        outcome = job.result()
    except RuntimeError:
        raise FontbenchError(f"job {job.job_id} ended without a result; see {job.paths.stderr}") from None
    if isinstance(outcome, str):
        raise FontbenchError(outcome)
    return outcome
