"""Runs independent jobs in worker processes that end with their parent."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing

from joblib import Parallel, delayed

from fontbench.runtime.processes import exit_with_parent, interrupt_on_sigterm


def run_jobs[T](
    jobs: Iterable[Callable[[], T]], worker_count: int, on_result: Callable[[T], object]
) -> list[T]:
    """The jobs' results in order. `on_result` gets each as it arrives. `worker_count=-1` uses all cores."""
    parallel = Parallel(
        worker_count, return_as="generator", initializer=exit_with_parent, initargs=(os.getpid(),)
    )
    results = []
    with interrupt_on_sigterm(), closing(parallel(delayed(job)() for job in jobs)) as pending:
        for result in pending:
            results.append(result)
            on_result(result)
    return results
