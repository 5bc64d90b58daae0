"""LPIPS v0.1 (Zhang et al., CVPR 2018), on torchvision's backbones and the authors' linear heads."""

import hashlib
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision import models

from fontbench.metrics.feature_distance import FeatureDistance
from fontbench.runtime.pretrained import VGG16, translate_download_errors

CPU_BATCH_PIXELS = 4 * 128 * 128  # larger batches overflow the CPU's cache, and run at half the speed
HEADS_FILE = Path(__file__).with_name("lpips") / "heads.safetensors"  # from `lpips` 0.1.4
INPUT_SHIFT, INPUT_SCALE = (-0.030, -0.088, -0.188), (0.458, 0.448, 0.450)
STAGE_BOUNDS = {"vgg": (0, 4, 9, 16, 23, 30), "alex": (0, 2, 5, 8, 10, 12)}  # indices into `features`


class _Lpips(FeatureDistance[list[Tensor]]):
    smallest_size = 32

    def __init__(self, name: str, backbone: nn.Sequential, device: torch.device) -> None:
        super().__init__(None, device)
        backbone.to(device).to(memory_format=torch.channels_last).requires_grad_(False).eval()
        self._stages = [backbone[start:stop] for start, stop in pairwise(STAGE_BOUNDS[name])]
        heads = load_file(HEADS_FILE)
        self._heads = [heads[f"{name}.{index}"].to(device) for index in range(len(self._stages))]
        self._shift, self._scale = torch.tensor([INPUT_SHIFT, INPUT_SCALE], device=device).view(2, 3, 1, 1)

    def _get_cpu_batch_size(self, size: int) -> int:
        return max(1, CPU_BATCH_PIXELS // size**2)

    def _compute_distances(self, predicted: list[Tensor], target: list[Tensor]) -> Tensor:
        distances = torch.zeros(len(target[0]), device=self.device)
        for head, first, second in zip(self._heads, predicted, target, strict=True):
            distances += F.conv2d((first - second).square_().mean((2, 3), keepdim=True), head).flatten()
        return distances

    def _extract_features(self, images: Tensor) -> list[Tensor]:
        """Each stage's activations, with unit length along the channels."""
        x = (images.to(self.device) * 2 - 1 - self._shift) / self._scale
        x, features = x.contiguous(memory_format=torch.channels_last), []
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            for stage in self._stages:
                x = stage(x)
                features.append(x / (x.square().sum(1, keepdim=True).sqrt() + 1e-10))
        return features


class LpipsVgg(_Lpips):
    def __init__(self, config: object, device: torch.device) -> None:
        with torch.device("meta"):
            backbone = models.vgg.make_layers(models.vgg.cfgs["D"])
        backbone.load_state_dict(VGG16.load_tensors("features."), assign=True)
        super().__init__("vgg", backbone, device)
        self.settings = {"weights": str(VGG16), "heads": "lpips v0.1"}


class LpipsAlex(_Lpips):
    def __init__(self, config: object, device: torch.device) -> None:
        with translate_download_errors("AlexNet's weights for torchvision", "omit lpips_alex from metrics="):
            backbone = models.alexnet(weights=models.AlexNet_Weights.IMAGENET1K_V1).features
        weights = b"".join(weight.numpy().tobytes() for weight in backbone.state_dict().values())
        super().__init__("alex", backbone, device)
        checksum = hashlib.sha256(weights).hexdigest()[:12]
        self.settings = {"weights": f"torchvision AlexNet features sha256:{checksum}", "heads": "lpips v0.1"}
