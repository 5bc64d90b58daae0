"""Two CPU processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from pandas.testing import assert_frame_equal
from safetensors.torch import load_file

from fontbench.plugins.registry import get_registry
from fontbench.results.glyph_scores import read_glyph_scores
from fontbench.runs.training import build_train_state
from fontbench.runtime import distributed
from support import rank_jobs
from support.app_server import find_free_port

METHODS = [name for name, entry in get_registry().generators.items() if not entry.control]


def read_only_result(results):
    (path,) = Path(results).glob("*-seed*/result.json")
    return json.loads(path.read_text())


@pytest.fixture
def single_thread(monkeypatch):
    """In this process and its workers. Another thread count rounds some pixels the other way."""
    thread_count = torch.get_num_threads()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.mark.slow
def test_every_method_keeps_its_ranks_equal_and_resumes_on_one(get_model_options, build_factory):
    budget = "trainer.images=16", "recipe.adversarial_start=0"
    options = {name: [*get_model_options(name), *budget] for name in METHODS}
    for name, (digests, batches, state) in distributed.launch_ranks(2, rank_jobs.Train(options)).items():
        assert digests[0] == digests[1], name
        assert batches[0] != batches[1], name
        single_rank_state = build_train_state(build_factory(*options[name]))
        single_rank_state.load_state_dict(state)
        assert (
            single_rank_state.completed_steps,
            single_rank_state.step_schedule.steps,
            single_rank_state.step_schedule.images,
        ) == (3, 4, 16)
        assert all(value.isfinite() for value in single_rank_state.step().values())


@pytest.mark.slow
def test_gradients_are_those_of_the_whole_batch():
    used, on_one_rank, unused = distributed.launch_ranks(2, rank_jobs.compute_averaged_gradients)
    assert (used, on_one_rank, unused) == (1.5, 5, None)


@pytest.mark.slow
def test_two_ranks_give_the_scores_of_one(cli, smoke_options, single_thread):
    options = "model=fsfont", *smoke_options, "metrics=l1,ssim,legibility"
    distributed_output = cli("run", *options, "trainer.devices=2").out
    result = read_only_result("runs")
    assert result["entrant"]["training"]["images"] == 32
    assert result["entrant"]["training"]["hardware"].startswith("2 processes")
    (run,) = Path("runs").glob("fsfont-*")
    scores = read_glyph_scores(run)
    assert cli("evaluate", f"run={run}", "results=alone").out == distributed_output
    assert_frame_equal(read_glyph_scores(run), scores, check_exact=True)


@pytest.mark.slow
def test_a_run_resumes_with_another_world_size_under_torchrun(cli, probe, smoke_options):
    probe.faults[3] = signal.SIGINT
    assert cli.run_unchecked("run", "model=probe", *smoke_options).status == 130
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    command = [
        *torchrun,
        f"--master-port={find_free_port()}",
        "-m",
        "fontbench",
        "run",
        "model=probe",
        *smoke_options,
    ]
    process = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    )
    assert process.returncode == 0, process.stderr
    assert process.stderr.count("Resuming after 12 of 32 images") == process.stdout.count("Protocol ") == 1
    assert load_file(next(Path("runs").glob("probe-*/weights.safetensors")))["steps"] == torch.tensor(8)


@pytest.mark.parametrize(
    ("fault", "cause"), [("kill", "another process of this run died"), ("memory", "lower trainer.batch")]
)
@pytest.mark.slow
def test_a_failing_rank_ends_the_run_with_one_line(cli, probe, smoke_options, monkeypatch, fault, cause):
    monkeypatch.setenv("PROBE_HELPER_FAULT", fault)
    options = "model=probe", *smoke_options, "trainer.checkpoint_seconds=0"
    assert cause in cli.run_expecting_error("run", *options, "trainer.devices=2", status=1)
    assert "Resuming after 8 of 32" in cli("run", *options).err


@pytest.mark.slow
def test_a_batch_not_divisible_by_the_world_size_is_refused(cli, smoke_options):
    assert "batch of 5 does not split into 2 equal parts" in cli.run_expecting_error(
        "run", "model=fsfont", *smoke_options, "trainer.devices=2", "trainer.batch=5"
    )
