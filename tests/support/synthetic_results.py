"""Results and study designs with random scores, for tests and timing. They are not measurements."""

import random

import numpy as np

from fontbench.files import write_record
from fontbench.results.result import Measurement, MethodInfo, ProtocolSummary, Result, Scores, TrainingInfo
from fontbench_leaderboard.study.design import StudyDesign, StudyMethod, Trial

PROTOCOL_ID = "0" * 12


def write_synthetic_results(directory, result_count, font_count=9):
    """Result `index` has `glyphs_sha256=str(index)`, like method `index` of `build_synthetic_design`."""
    rng = random.Random(0)
    protocol = ProtocolSummary(
        id=PROTOCOL_ID,
        data="synthetic",
        faces="test",
        size=64,
        content="none",
        references=100,
        pairs={"UFSC": 450, "UFUC": 450},
    )

    def sample_scores(mean):
        faces = {f"font{index}": mean + index / 100 + rng.gauss(0, 0.01) for index in range(font_count)}
        return Scores(mean=mean, low=None, high=None, faces=faces)

    for index in range(result_count):
        mean = rng.uniform(0.1, 0.4)
        training = TrainingInfo(
            images=16_000,
            seconds=rng.uniform(60, 900),
            hardware="none",
            loss_networks=[],
            trained_with_pairs=False,
        )
        method_info = MethodInfo(
            model=f"synthetic-{index}",
            kind="method",
            preset="quick",
            recipe="short",
            training=training,
            parameters=10**6,
        )
        metrics = {
            name: Measurement(
                label=name.upper(),
                higher_is_better=name in ("ssim", "legibility"),
                options="",
                settings={},
                splits={split: sample_scores(mean) for split in protocol.pairs},
            )
            for name in ("l1", "rmse", "ssim", "lpips", "legibility")
        }
        result = Result(
            method_info=method_info,
            protocol=protocol,
            metrics=metrics,
            glyphs_sha256=str(index),
            environment={},
        )
        write_record(directory / f"run{index}" / "result.json", result)


def build_synthetic_design(method_count=4, style_count=30, accuracy_count=0, checks_per_task=0):
    """Every trial displays image 0. The metric `true` prefers lower indices, and `noise` is random."""
    rng, options = np.random.default_rng(0), list(range(method_count))
    specs = [("style", None)] * style_count + [("accuracy", None)] * accuracy_count
    specs += [("style", [0]), ("accuracy", [0])] * checks_per_task

    def sample_metric_scores():
        return {"true": [-float(option) for option in options], "noise": rng.random(method_count).tolist()}

    trials = [
        Trial(
            task=task,
            font="font",
            character="永",
            content=0,
            references=[0],
            options=[0] * method_count,
            order=options,
            correct_options=correct_options,
            metric_scores={} if correct_options else sample_metric_scores(),
        )
        for task, correct_options in specs
    ]
    return StudyDesign(
        protocol=PROTOCOL_ID,
        faces="test",
        split="UFUC",
        seed=0,
        methods=[StudyMethod(f"m{option}", str(option)) for option in options],
        trials=trials,
    )
