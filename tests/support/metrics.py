"""Calls a metric on a few real glyphs."""

import torch

from fontbench.glyphs.tensors import to_tensor
from fontbench.plugins.registry import get_registry
from fontbench.scoring.metric import Case

TEXT = "永国我是家道"


def load_metric(name):
    return get_registry().metrics[name].load()(None, torch.device("cpu"))


@torch.no_grad()
def compute_scores(metric, generated, truth, text=TEXT):
    return metric.score(to_tensor(generated), Case("face", text, to_tensor(truth)))
