"""Several processes that run one command together, on `torch.distributed`.

Every rank runs the same code. Only rank 0, the main process, reads a run's state, writes files and logs.
With one process, nothing here imports torch.
"""

import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import batched
from multiprocessing.connection import Connection, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fontbench.errors import FontbenchError, UserError, describe_error, is_out_of_memory
from fontbench.runtime.processes import exit_with_parent

_rank, _world_size, _local_rank = 0, 1, 0


class LostRankError(FontbenchError):
    def __init__(self) -> None:
        super().__init__(
            "another process of this run died; the same command resumes from the last checkpoint"
        )


def get_rank() -> int:
    return _rank


def get_world_size() -> int:
    return _world_size


def get_local_rank() -> int:
    return _local_rank


def is_main_process() -> bool:
    """Valid before the process group exists too, so that an error under torchrun is reported once."""
    return _rank == 0 and not (_is_under_torchrun() and os.environ["RANK"] != "0")


def _is_under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ and int(os.environ["WORLD_SIZE"]) > 1


@contextmanager
def translate_collective_errors() -> Iterator[Any]:
    """Yields `torch.distributed`. A failed collective raises LostRankError."""
    import torch.distributed as dist

    try:
        yield dist
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise
        raise LostRankError from error


def all_gather_object[T](value: T) -> list[T]:
    """Every rank's value, on every rank."""
    values = [value] * _world_size
    if _world_size > 1:
        with translate_collective_errors() as dist:
            dist.all_gather_object(values, value)
    return values


def map_across_ranks[J, T](function: Callable[[J], T], jobs: Sequence[J]) -> Iterator[T]:
    """Each job's result, in order and on every rank. Jobs are assigned to the ranks round-robin."""
    for batch in batched(jobs, _world_size, strict=False):
        local_results = [function(job) for job in batch[_rank : _rank + 1]]
        yield from (result for results in all_gather_object(local_results) for result in results)


def run_on_main_and_broadcast[T](function: Callable[[], T]) -> T:
    """Only the main process calls `function`. Every rank gets its result, or raises its error."""
    if _world_size == 1:
        return function()
    payload: list[Any] = [None]
    try:
        payload[0] = function() if _rank == 0 else None
    except (FontbenchError, OSError) as error:
        payload[0] = _make_picklable(error)
    with translate_collective_errors() as dist:
        dist.broadcast_object_list(payload, src=0)
    if isinstance(payload[0], FontbenchError):
        raise payload[0]
    return payload[0]


def _make_picklable(error: Exception) -> FontbenchError:
    return (UserError if isinstance(error, UserError | OSError) else FontbenchError)(describe_error(error))


@contextmanager
def enter_on_main(manager: AbstractContextManager[object]) -> Iterator[None]:
    with ExitStack() as stack:
        run_on_main_and_broadcast(lambda: stack.enter_context(manager) and None)
        yield


def launch_ranks[T](world_size: int, function: Callable[[], T]) -> T:
    """Under torchrun, joins its process group. Otherwise this process is rank 0, and spawns the others.

    `elastic_launch` would make rank 0 a child too: its errors would arrive as a ChildFailedError, and
    Ctrl-C would kill the ranks after a timeout, whether or not they had saved a checkpoint.
    """
    if _is_under_torchrun():
        if world_size > 1:
            raise UserError("torchrun has started the processes already; omit trainer.devices")
        if _world_size == 1:  # the jobs of a sweep share one process group
            _init_process_group(
                "env://", *(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK"))
            )
        return function()
    if world_size == 1:
        return function()
    with TemporaryDirectory() as temporary_directory, ExitStack() as stack:
        rendezvous_url = Path(temporary_directory, "rendezvous").as_uri()
        context = multiprocessing.get_context("spawn")
        workers = []
        for rank in range(1, world_size):
            connection, worker_connection = context.Pipe()
            arguments = function, rendezvous_url, rank, world_size, worker_connection, os.getpid()
            worker = context.Process(target=_run_worker, args=arguments)
            worker.start()
            worker_connection.close()
            stack.callback(worker.join)
            stack.callback(worker.kill)
            workers.append((connection, worker))
        for connection, worker in workers:  # the rendezvous would wait for a dead worker until its timeout
            if worker.sentinel in wait([connection, worker.sentinel]):
                raise LostRankError
            connection.recv()
        try:
            with _join_local_group(rendezvous_url, 0, world_size):
                return function()
        except LostRankError:
            for connection, _ in workers:
                with suppress(EOFError):
                    if connection.poll():  # the worker's error is more specific
                        raise connection.recv() from None
            raise


def _run_worker(
    function: Callable[[], object],
    rendezvous_url: str,
    rank: int,
    world_size: int,
    connection: Connection,
    parent_pid: int,
) -> None:
    for signal_number in (signal.SIGINT, signal.SIGTERM):  # rank 0 gets them too, and stops all ranks
        signal.signal(signal_number, signal.SIG_IGN)
    exit_with_parent(parent_pid)
    logging.disable()
    connection.send("started")
    with _join_local_group(rendezvous_url, rank, world_size):
        try:
            function()
        except KeyboardInterrupt, LostRankError:
            pass
        except Exception as error:
            connection.send(_make_picklable(error))


@contextmanager
def _join_local_group(rendezvous_url: str, rank: int, world_size: int) -> Iterator[None]:
    global _rank, _world_size, _local_rank
    import torch

    thread_count = torch.get_num_threads()
    torch.set_num_threads(max(1, thread_count // world_size))
    os.environ.setdefault("GLOO_SOCKET_IFNAME", {"linux": "lo", "darwin": "lo0"}.get(sys.platform, ""))
    _init_process_group(rendezvous_url, rank, world_size, rank)
    try:
        yield
    finally:
        _rank, _world_size, _local_rank = 0, 1, 0
        torch.distributed.destroy_process_group()
        torch.set_num_threads(thread_count)


def _init_process_group(rendezvous_url: str, rank: int, world_size: int, local_rank: int) -> None:
    global _rank, _world_size, _local_rank
    import torch

    # Flags and objects use Gloo even beside NCCL, so that they never synchronise a GPU.
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
    with translate_collective_errors() as dist:
        dist.init_process_group(backend, rendezvous_url, world_size=world_size, rank=rank)
    _rank, _world_size, _local_rank = rank, world_size, local_rank
