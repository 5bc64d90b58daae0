import errno
import multiprocessing
import os
import random
import shutil
import signal
import sys
from pathlib import Path

import pytest

import fontbench
from fontbench.cli import main

KILLED_PACKAGES = ("training", "inference", "scoring", "results", "runs")


def run_until_killed(arguments, environment, directory, kill_point):
    """The child process. `kill_point` is None, a file name, or a count of calls into KILLED_PACKAGES.

    Unlike a delay, a call count is reached however fast the machine is.
    """
    os.environ.update(environment)
    os.chdir(directory)
    root = Path(fontbench.__file__).parent
    prefixes = tuple(str(root / package) for package in KILLED_PACKAGES)
    call_count, replace = 0, Path.replace

    def count_call(code, _):
        nonlocal call_count
        if not code.co_filename.startswith(prefixes):
            return sys.monitoring.DISABLE
        call_count += 1
        if call_count == kill_point:
            signal.raise_signal(signal.SIGKILL)
        return None

    def kill_before_replace(source, target):
        if isinstance(kill_point, str) and kill_point in target.name:
            signal.raise_signal(signal.SIGKILL)
        return replace(source, target)

    Path.replace = kill_before_replace
    tool, event = sys.monitoring.PROFILER_ID, sys.monitoring.events.PY_START
    sys.monitoring.use_tool_id(tool, "call counter")
    sys.monitoring.register_callback(tool, event, count_call)
    sys.monitoring.set_events(tool, event)
    status = main(arguments)
    Path("call_count").write_text(str(call_count))
    os._exit(status)


@pytest.fixture(scope="module")
def run_in_child(smoke_options):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            "fontbench.inference.factory",
            "fontbench.runs.recording",
            "fontbench.metrics.pixels",
            "torch._dynamo",
        ]
    )

    def run(results, kill_point=None):
        arguments = [
            "run",
            "model=fsfont",
            "model.width=4",
            *smoke_options,
            "trainer.checkpoint_seconds=0",
            f"results={results}",
        ]
        child = context.Process(
            target=run_until_killed, args=(arguments, dict(os.environ), Path.cwd(), kill_point)
        )
        child.start()
        child.join()
        return child.exitcode

    return run


def read_outputs(results):
    from safetensors.numpy import load_file

    (run,) = Path(results).glob("fsfont-*")
    weights = {name: array.tobytes() for name, array in load_file(run / "weights.safetensors").items()}
    return weights, {
        path.relative_to(results): path.read_bytes() for path in Path(results).rglob("scores.csv")
    }


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_outputs_of_an_uninterrupted_one(run_in_child):
    assert run_in_child("uninterrupted") == 0
    call_count, generator = int(Path("call_count").read_text()), random.Random(0)
    file_names = "step-000000004", "step-000000008", "weights", "originals.json", "glyphs", "scores", "result"
    call_indices = [int(call_count * (third + generator.uniform(0.1, 0.9)) / 3) for third in range(3)]
    for index, kill_point in enumerate([*file_names, *call_indices]):
        results = str(index)
        assert run_in_child(results, kill_point) == -signal.SIGKILL, kill_point
        assert run_in_child(results) == 0
        assert read_outputs(results) == read_outputs("uninterrupted"), kill_point
        assert not list(Path(results).rglob("*.partial"))


@pytest.mark.parametrize("write_count", [1, 4, 10, 14])
def test_a_full_disk_is_named_and_loses_nothing(cli, probe, smoke_options, monkeypatch, write_count):
    options, remaining_writes = (
        ("model=probe", *smoke_options, "trainer.checkpoint_seconds=0"),
        iter(range(write_count)),
    )

    def fsync_until_full(_):
        if next(remaining_writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync_until_full)
        assert "free some space" in cli.run_expecting_error("run", *options)
    assert cli("run", *options).out == cli("run", *options, "results=uninterrupted").out


def test_running_out_of_memory_names_the_setting(cli, probe, smoke_options):
    probe.faults[2] = "memory"
    assert "out of memory; lower trainer.batch from 4" in cli.run_expecting_error(
        "run", "model=probe", *smoke_options, status=1
    )


class UnpicklingProbe:
    def __reduce__(self):
        return Path.touch, (Path("ran").absolute(),)


def test_an_untrusted_run_directory_executes_no_code_and_redirects_no_write(cli, probe, smoke_options):
    import torch

    cli("run", "model=probe", *smoke_options)
    (run,) = Path("runs").glob("probe-*")
    (run / "weights.safetensors").unlink()
    torch.save({"format": 1, "model": UnpicklingProbe()}, run / "checkpoints" / "step-000000099.pt")
    assert "step-000000099.pt holds objects" in cli.run_expecting_error("run", "model=probe", *smoke_options)
    (run / "checkpoints" / "step-000000099.pt").unlink()
    cli("run", "model=probe", *smoke_options)
    (run / "config.yaml").write_text("format: 1\nchanges: !!python/object/apply:os.mkdir [ran]\n")
    assert "damaged" in cli.run_expecting_error("evaluate", f"run={run}")
    assert not Path("ran").exists()

    Path("outside").mkdir()
    shutil.rmtree(run / "checkpoints")
    (run / "checkpoints").symlink_to(Path("outside").absolute())
    (run / "weights.safetensors").unlink()
    assert "remove the link" in cli.run_expecting_error("run", "model=probe", *smoke_options)
    assert not list(Path("outside").iterdir())


@pytest.mark.slow
def test_a_pre_empted_job_is_requeued_and_resumes(cli, probe, smoke_options):
    Path("pre-empt").touch()
    options = (
        "-m",
        "model=probe",
        "model.output=sound,nan",
        *smoke_options,
        "trainer.checkpoint_seconds=0",
        "trainer.device=cpu",
    )
    outcome = cli.run_unchecked("run", *options, "launcher=slurm", "slurm.executor=local")
    assert "1 of 2 jobs failed" in outcome.err
    assert "returned NaN" in outcome.err
    assert (
        "".join(path.read_text() for path in Path("runs").glob("probe-*/run.log")).count("Resuming after 8")
        == 1
    )
    assert outcome.out == cli.run_unchecked("run", *options, "results=here").out != ""


@pytest.mark.skipif(shutil.which("srun"), reason="this machine has Slurm")
def test_a_missing_srun_is_named(cli, smoke_options):
    assert "srun is not on this machine" in cli.run_expecting_error(
        "run", "model=fsfont", *smoke_options, "launcher=slurm"
    )
