"""The contrastive loss of VQ-Font and FontDiffuser."""

import torch
from torch import Tensor


def compute_info_nce(
    anchors: Tensor, positives: Tensor, negatives: Tensor, is_valid: Tensor, temperature: float
) -> Tensor:
    """The mean InfoNCE loss on unit vectors.

    `anchors` and `positives` are [samples, parts, features], and `negatives` is [samples, negatives, parts,
    features]. Each part has its own softmax. `is_valid`, [samples, negatives], masks negatives out.
    """
    candidates = torch.cat([positives[:, None], negatives], 1).float()
    logits = (anchors[:, None].float() * candidates).sum(3) / temperature
    is_candidate = torch.cat([is_valid.new_ones(len(is_valid), 1), is_valid], 1)
    return -logits.masked_fill(~is_candidate[:, :, None], -torch.inf).log_softmax(1)[:, 0].mean()
