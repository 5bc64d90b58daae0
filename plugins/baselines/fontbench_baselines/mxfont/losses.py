"""The component classification loss and the independence loss."""

import torch
from torch import Tensor

from fontbench_baselines.mxfont.matching import match_experts

MIN_HSIC_SAMPLES = 4
PADDING_ID = -1


def matched_cross_entropy(logits: Tensor, component_ids: Tensor) -> Tensor:
    """For `logits` of shape [glyphs, experts, classes]: the mean over each glyph's pairs, then over glyphs.

    Each row of `component_ids` holds a glyph's distinct components, padded with `PADDING_ID`.
    """
    indices = component_ids.clamp(min=0)[:, None].expand(-1, logits.shape[1], -1)
    log_probabilities = logits.log_softmax(2).gather(2, indices)
    is_matched = match_experts(log_probabilities.detach().exp().nan_to_num(), component_ids != PADDING_ID)
    return -((log_probabilities * is_matched).sum((1, 2)) / is_matched.sum((1, 2))).mean()


def compute_hsic(first: Tensor, second: Tensor) -> Tensor:
    """The unbiased Hilbert-Schmidt independence criterion of two [..., samples, values], with RBF kernels."""
    n = first.shape[-2]
    if n < MIN_HSIC_SAMPLES:
        return first.new_zeros(first.shape[:-2], dtype=torch.float32)
    with torch.autocast(first.device.type, enabled=False):
        k, m = (
            (-(x.float().unsqueeze(-2) - x.float().unsqueeze(-3)).square().sum(-1) / 2).exp()
            * (1 - torch.eye(n, device=x.device))
            for x in (first, second)
        )
        product = (k * m).sum((-2, -1))
        totals = k.sum((-2, -1)) * m.sum((-2, -1)) / ((n - 1) * (n - 2))
        return (product + totals - 2 * (k.sum(-1) * m.sum(-1)).sum(-1) / (n - 2)) / (n * (n - 3))
