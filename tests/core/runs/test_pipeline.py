import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


def read_result_json(directory):
    return json.loads((directory / "result.json").read_text())


@pytest.mark.slow
def test_smoke_needs_no_download_and_shows_every_control(tmp_path):
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "FONTBENCH_CACHE": str(tmp_path / "empty")}
    command = [sys.executable, "-m", "fontbench", "run", "model=fsfont", "preset=smoke", "results=结果 (1)"]
    process = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    for expected in (
        "UFSC",
        "UFUC",
        "blank (control)",
        "content (control)",
        "nearest (control)",
        "never ranked",
    ):
        assert expected in process.stdout
    (directory,) = Path("结果 (1)").glob("fsfont-*")
    assert {path.name for path in directory.iterdir()} >= {
        *("config.yaml", "result.json", "scores.csv", "glyphs.npz", "sheet.png", "run.log"),
        *("weights.safetensors", "checkpoints"),
    }


@pytest.mark.slow
def test_weights_that_cannot_be_downloaded_stop_the_run_before_training(tmp_path, smoke_options):
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "FONTBENCH_CACHE": str(tmp_path / "empty")}
    command = [sys.executable, "-m", "fontbench", "run", "model=fsfont", *smoke_options, "metrics=lpips"]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.returncode == 2
    assert process.stderr.splitlines()[-1].startswith("error: cannot download timm/vgg16.tv_in1k")
    assert not Path("runs").exists()


def test_a_finished_run_is_shown_and_not_recomputed(cli, probe, smoke_options, run_directory):
    modification_times = {path: path.stat().st_mtime_ns for path in Path("runs").rglob("result.json")}
    assert "probe (short" in cli("run", "model=probe", *smoke_options).out
    assert len(probe.seen["training"]) == 1
    assert modification_times == {path: path.stat().st_mtime_ns for path in Path("runs").rglob("result.json")}


def test_controls_are_scored_once_and_a_changed_config_gets_its_own_run(cli, smoke_options, run_directory):
    modification_times = {
        path: path.stat().st_mtime_ns for path in Path("runs/controls").rglob("result.json")
    }
    assert "trainer.images=16" in cli("run", "model=probe", *smoke_options, "trainer.images=16").out
    assert len(list(Path("runs").glob("probe-*"))) == 2
    assert [path.stat().st_mtime_ns for path in modification_times] == list(modification_times.values())
    assert len(modification_times) == 4


def test_evaluate_gives_the_same_scores_and_adds_metrics(cli, run_directory):
    before = read_result_json(run_directory)["metrics"]
    cli("evaluate", f"run={run_directory}")
    assert read_result_json(run_directory)["metrics"] == before
    cli("evaluate", f"run={run_directory}", "metrics=rmse")
    assert list(read_result_json(run_directory)["metrics"]) == ["l1", "ssim", "rmse"]
    assert (
        (run_directory / "scores.csv")
        .read_text("utf-8-sig")
        .startswith("font,split,character,complexity,l1,ssim,rmse")
    )


def test_other_faces_and_fewer_references_are_results_of_their_own(cli, run_directory):
    before = read_result_json(run_directory)
    cli("evaluate", f"run={run_directory}", "faces=validation")
    cli("evaluate", f"run={run_directory}", "references=2")
    assert read_result_json(run_directory) == before
    assert list(
        read_result_json(run_directory / "validation")["metrics"]["l1"]["splits"]["UFUC"]["faces"]
    ) == ["validation4"]
    assert read_result_json(run_directory / "test-references-2")["protocol"]["id"] != before["protocol"]["id"]
    assert cli("report").out.count("Protocol ") == 3
    assert "2 references" in cli("evaluate", f"run={run_directory}/test-references-2").out


def test_a_run_without_metrics_can_be_evaluated_later(cli, probe, smoke_options):
    cli("run", "model=probe", *smoke_options, "metrics=none", "model.label=${oc.env:HOME} 4E00")
    (directory,) = Path("runs").glob("probe-*")
    assert not list(Path("runs").rglob("result.json"))
    assert "model.label=${oc.env:HOME} 4E00" in cli("evaluate", f"run={directory}", "metrics=l1").out


def test_a_result_from_a_newer_release_is_not_overwritten(cli, smoke_options, run_directory):
    (run_directory / "result.json").write_text('{"format": 99}')
    assert "newer fontbench" in cli.run_expecting_error("run", "model=probe", *smoke_options)
    assert read_result_json(run_directory) == {"format": 99}


@pytest.mark.slow
def test_a_finished_run_is_shown_without_importing_torch(cli, smoke_options):
    arguments = ["run", "model=fsfont", "model.width=1", *smoke_options]
    expected = cli(*arguments).out
    code = "import sys; from fontbench.cli import main; main(sys.argv[1:]); assert 'torch' not in sys.modules"
    process = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, encoding="utf-8")
    assert (process.returncode, process.stdout) == (0, expected)
