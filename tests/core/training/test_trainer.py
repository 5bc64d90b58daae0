import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fontbench.files import lock_directory
from fontbench.results.glyph_scores import read_glyph_scores
from fontbench.results.result import find_results
from fontbench.runs.training import build_train_state
from fontbench.runtime.pretrained import VGG16


def find_run(results):
    (directory,) = Path(results).glob("*-seed*")
    return directory


def assert_same_weights(first, second):
    weights = (load_file(find_run(results) / "weights.safetensors") for results in (first, second))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_the_same_seed_gives_the_same_result_and_another_does_not(cli, smoke_options):
    tables = [
        cli("run", "model=fsfont", *smoke_options, f"results={n}", f"seed={seed}").out
        for n, seed in enumerate((0, 0, 1))
    ]
    assert_same_weights("0", "1")
    assert tables[0] == tables[1] != tables[2]


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("step", [2, 7, 8])
def test_an_interrupted_run_resumes_bit_for_bit(cli, probe, smoke_options, step, stop_signal):
    cli("run", "model=probe", *smoke_options, "results=uninterrupted")
    probe.faults[step] = stop_signal
    assert cli.run_unchecked("run", "model=probe", *smoke_options).status == 130
    assert f"Resuming after {4 * step} of 32 images" in cli("run", "model=probe", *smoke_options).err
    assert_same_weights("uninterrupted", "runs")
    assert probe.seen["phases"] == [("first", 0), ("second", 6)] * 2


def test_a_run_that_resumes_on_other_hardware_names_both(cli, probe, smoke_options, monkeypatch):
    probe.faults[2], options = signal.SIGINT, ["model=probe", *smoke_options, "trainer.precision=float32"]
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    assert cli.run_unchecked("run", *options).status == 130
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    cli("run", *options)
    (training,) = (
        r.method_info.training for r in find_results(Path("runs")).values() if r.method_info.training
    )
    assert training.hardware == "cpu x 2, float32; cpu x 1, float32"


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_a_good_checkpoint(cli, probe, smoke_options):
    probe.faults[3] = "nan"
    line = cli.run_expecting_error(
        "run", "model=probe", *smoke_options, "trainer.checkpoint_seconds=0", status=1
    )
    assert "loss all/paired is not finite at step 3" in line
    state = torch.load(max(find_run("runs").glob("checkpoints/*.pt")), weights_only=True)
    assert state["steps_done"] == 2
    assert all(tensor.isfinite().all() for tensor in state["model"].values())
    assert not list(Path("runs").rglob("result.json"))


def test_a_truncated_checkpoint_falls_back_to_the_previous_one(cli, probe, smoke_options):
    cli("run", "model=probe", *smoke_options, "results=uninterrupted")
    probe.faults[5] = signal.SIGINT
    cli.run_unchecked("run", "model=probe", *smoke_options, "trainer.checkpoint_seconds=0")
    latest = max(find_run("runs").glob("checkpoints/*.pt"))
    latest.write_bytes(latest.read_bytes()[:1000])
    messages = cli("run", "model=probe", *smoke_options).err
    assert f"{latest.name} is damaged" in messages
    assert "Resuming after 16" in messages
    assert_same_weights("uninterrupted", "runs")


def test_the_same_run_started_twice_is_refused(cli, probe, smoke_options):
    cli("run", "model=probe", *smoke_options)
    with lock_directory(find_run("runs"), wait=False):
        assert "in use by another fontbench" in cli.run_expecting_error("run", "model=probe", *smoke_options)


def test_losses_and_sample_grids_reach_tensorboard(cli, probe, smoke_options):
    cli("run", "model=probe", *smoke_options, "trainer.images=400", "trainer.previews=2", "recipe.rate=0.05")
    events = EventAccumulator(str(find_run("runs") / "tensorboard")).Reload()
    assert [image.step for image in events.Images("validation/sheet")] == [200, 400]
    losses = [point.value for point in events.Scalars("all/paired")]
    assert losses[-1] < losses[0]


def test_validation_reports_its_progress(cli, probe, smoke_options, monkeypatch):
    monkeypatch.setattr("fontbench.runtime.progress.LOG_INTERVAL_SECONDS", 0)
    cli("run", "model=probe", *smoke_options, "metrics=none")
    assert "Validating (faces): 1/" in (find_run("runs") / "run.log").read_text()


def test_the_last_validation_scores_as_the_evaluator_does(cli, probe, smoke_options):
    cli("run", "model=probe", *smoke_options, "faces=validation", "metrics=l1,lpips")
    run = find_run("runs")
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    (directory,) = find_results(run)
    by_font = read_glyph_scores(directory).query("split == 'UFUC'").groupby("font")
    for metric in ("l1", "lpips"):
        logged = events.Scalars(f"validation/{metric}")[-1].value
        assert logged == pytest.approx(by_font[metric].mean().mean(), abs=1e-4)


def test_a_numpy_learning_rate_scale_resumes_bit_for_bit(cli, probe, smoke_options, monkeypatch):
    monkeypatch.setattr(probe.Probe, "rate_scale", lambda _, progress: np.cos(progress))
    options = "run", "model=probe", *smoke_options, "recipe=published", "recipe.pixel=1"
    cli(*options, "results=uninterrupted")
    probe.faults[3] = signal.SIGINT
    cli.run_unchecked(*options)
    assert torch.load(max(find_run("runs").glob("checkpoints/*.pt")), weights_only=True)["steps_done"] == 3
    assert "Resuming after 12" in cli(*options).err
    assert_same_weights("uninterrupted", "runs")


def test_the_ema_trails_the_weights(build_factory, probe):
    state = build_train_state(build_factory("model=probe", "recipe.average_decay=0.1"))
    initial = state.ema_model.layers[0].weight.clone()
    state.step()
    expected = 0.1 * initial + 0.9 * state.model.layers[0].weight
    torch.testing.assert_close(state.ema_model.layers[0].weight, expected)
    assert state.ema_model.steps == 1


def test_only_pretrained_weights_are_recorded_as_loss_networks(build_factory, probe):
    state = build_train_state(build_factory("model=probe", "recipe.pretrained=true"))
    state.model.pretrained = True
    assert state.list_loss_networks() == [str(VGG16)]
