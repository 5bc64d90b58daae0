"""Frozen Inception-v3 features, which no recipe trains against."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval
from torchvision.models.inception import BasicConv2d, inception_v3

from fontbench.metrics.image_cache import ImageCache
from fontbench.runtime.pretrained import INCEPTION_V3
from fontbench.scoring.metric import Values

INPUT_SIZE = 299
SETTINGS = {"weights": str(INCEPTION_V3), "features": f"2,048 pooled, bilinear to {INPUT_SIZE} px"}


@cache
def load_inception_extractor(device: torch.device) -> ImageCache[Values]:
    """One network per device, so that FID and style accuracy share each pass."""
    network = inception_v3(aux_logits=False, init_weights=False)
    weights = INCEPTION_V3.load_tensors()
    network.load_state_dict({name: weight for name, weight in weights.items() if not name.startswith("Aux")})
    network.fc = nn.Identity()
    for layer in [module for module in network.eval().modules() if isinstance(module, BasicConv2d)]:
        layer.conv, layer.bn = fuse_conv_bn_eval(layer.conv, layer.bn), nn.Identity()
    network.to(device, memory_format=torch.channels_last)

    def extract_features(images: Tensor) -> list[Values]:
        rows = []
        for batch in images.split(2 if device.type == "cpu" else 64):
            resized = F.interpolate(batch.to(device) * 2 - 1, INPUT_SIZE, mode="bilinear", antialias=True)
            with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                rows += network(
                    resized.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
                ).cpu()
        return [row.numpy() for row in rows]

    return ImageCache(extract_features)
