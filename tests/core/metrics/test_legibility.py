import numpy as np
import pytest

from fontbench.plugins.registry import get_registry
from fontbench.protocol.benchmark import Task
from fontbench.scoring.evaluator import MetricRunner, MetricScores
from support.metrics import compute_scores, load_metric


def test_legibility_distinguishes_correct_wrong_and_blank_glyphs(glyphs):
    metric, real = load_metric("legibility"), glyphs[0]
    assert compute_scores(metric, real, real).all()
    assert not compute_scores(metric, real[::-1].copy(), real).any()
    assert not compute_scores(metric, np.full_like(real, 255), real).any()
    assert np.isnan(compute_scores(metric, real[:1], real[:1], "한")).all()


@pytest.mark.parametrize(
    ("characters", "expected_mean", "expected_note"),
    [
        ("永国", 1, ""),
        ("永한", 1, "leaves out 1 of the glyphs: the OCR model cannot read these Hangul characters"),
        ("한글", None, "not available: the OCR model cannot read these Hangul characters"),
    ],
)
def test_an_unreadable_script_gets_a_reason_and_no_score(glyphs, characters, expected_mean, expected_note):
    runner, scores = (
        MetricRunner(get_registry().metrics["legibility"], load_metric("legibility")),
        MetricScores(),
    )
    runner.score_task(Task("face", "UFUC", characters), glyphs[0][:2], [glyphs[0][:2]], [scores])
    assert runner.describe_unscored(scores) == expected_note
    assert scores.faces.get("UFUC", {}).get("face") == expected_mean
