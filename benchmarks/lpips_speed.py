"""LPIPS at 128 px against the package's own call in batches of 32, on the same weights and glyphs."""

import os
import time

import lpips
import torch
from torch.nn import functional as F

from fontbench.glyphs.tensors import to_tensor
from fontbench.metrics.perceptual import LpipsVgg
from fontbench.plugins import DataConfig
from fontbench.runtime.device import Hardware
from fontbench.runtime.pretrained import VGG16
from fontbench.scoring.metric import Case
from fontbench_datasets.starter.unpack import unpack_corner

PAIR_COUNT, BATCH_SIZE = 64, 32


@torch.no_grad()
def main():
    faces = unpack_corner(DataConfig()).get_faces("test")
    characters = faces[0].characters[:PAIR_COUNT]
    truth, generated = (
        F.interpolate(to_tensor(face.read(characters)), 128, mode="bilinear") for face in faces
    )
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    metric = LpipsVgg(None, device)
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # the package's heads are in a legacy format
    package = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False).to(device)
    weights = VGG16.load_tensors("features.")
    package.net.load_state_dict({key: weights[key.partition(".")[2]] for key in package.net.state_dict()})

    def measure_throughput(score):
        score(slice(BATCH_SIZE))
        started = time.perf_counter()
        values = torch.cat(
            [score(slice(start, start + BATCH_SIZE)) for start in range(0, PAIR_COUNT, BATCH_SIZE)]
        )
        return values, PAIR_COUNT / (time.perf_counter() - started)

    def score_with_package(rows):
        return package(generated[rows].to(device), truth[rows].to(device), normalize=True).flatten().cpu()

    expected, package_throughput = measure_throughput(score_with_package)
    Hardware.select()  # sets the allocator up as every command does
    actual, throughput = measure_throughput(
        lambda rows: torch.tensor(metric.score(generated[rows], Case("", characters[rows], truth[rows])))
    )
    speedup = throughput / package_throughput
    print(f"package {package_throughput:.1f} pairs/s, ours {throughput:.1f}: {speedup:.1f}x")
    print(f"largest difference {(actual - expected).abs().max():.1e}")


if __name__ == "__main__":
    main()
