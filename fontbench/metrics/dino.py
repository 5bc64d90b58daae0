"""The mean cosine distance between DINOv2 patch features at equal positions."""

import torch
from torch import Tensor
from torch.nn import functional as F

from fontbench.metrics.dinov2 import Dinov2
from fontbench.metrics.feature_distance import FeatureDistance
from fontbench.runtime.pretrained import DINOV2_SMALL

# Chosen on training faces: later blocks tell a wrong character from another font less well, earlier ones
# penalise a shift more, and a larger input changes little.
INPUT_SIZE, BLOCK_COUNT = 112, 6
CPU_BATCH_SIZE = 16


class Dino(FeatureDistance[Tensor]):
    settings = {  # noqa: RUF012
        "weights": str(DINOV2_SMALL),
        "features": f"patches of block {BLOCK_COUNT}, bilinear to {INPUT_SIZE} px",
    }

    def __init__(self, config: object, device: torch.device) -> None:
        super().__init__(config, device)
        self._network = Dinov2(INPUT_SIZE, BLOCK_COUNT, device)

    def _get_cpu_batch_size(self, size: int) -> int:
        return CPU_BATCH_SIZE

    def _extract_features(self, images: Tensor) -> Tensor:
        return F.normalize(self._network.extract_patch_features(images), dim=2)

    def _compute_distances(self, predicted: Tensor, target: Tensor) -> Tensor:
        # Equal to 1 - cosine for unit vectors, without the cancellation near zero.
        return (predicted - target).square_().sum(2).mean(1) / 2
