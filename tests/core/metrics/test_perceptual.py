import warnings
from pathlib import Path

import lpips
import numpy as np
import pytest
import torch
import torchvision

from fontbench.errors import UserError
from fontbench.glyphs.tensors import to_tensor
from fontbench.runtime.pretrained import VGG16
from support.metrics import compute_scores, load_metric
from support.synthetic import build_store


def load_package_lpips(name):
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
        return lpips.LPIPS(net=name, verbose=False)


@torch.no_grad()
def compute_package_scores(network, generated, truth):
    images = (to_tensor(pixels).expand(-1, 3, -1, -1) for pixels in (generated, truth))
    return network(*images, normalize=True).flatten().numpy()


def test_lpips_agrees_with_the_package_on_torchvisions_vgg(glyphs, monkeypatch):
    metric = load_metric("lpips")
    backbone = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"])
    backbone.load_state_dict(VGG16.load_tensors("features."))
    monkeypatch.setattr(torchvision.models, "vgg16", lambda **_: torch.nn.ModuleDict({"features": backbone}))
    package = load_package_lpips("vgg")
    for generated in (glyphs[0], np.full_like(glyphs[0], 255), glyphs[1]):
        assert compute_scores(metric, generated, glyphs[1]) == pytest.approx(
            compute_package_scores(package, generated, glyphs[1]), abs=1e-5
        )


def test_lpips_on_alexnet_agrees_with_the_package_and_reports_a_failed_download(glyphs, monkeypatch):
    def raise_connection_error(**_):
        raise OSError("no route")

    random_alexnet = torch.nn.ModuleDict({"features": torchvision.models.AlexNet(1).features})
    monkeypatch.setattr(torchvision.models, "alexnet", lambda **_: random_alexnet)
    expected = compute_package_scores(load_package_lpips("alex"), *glyphs)
    # The package is given the same mock, so check separately that pretrained weights are requested.
    pretrained = {torchvision.models.AlexNet_Weights.IMAGENET1K_V1: random_alexnet}
    monkeypatch.setattr(torchvision.models, "alexnet", lambda weights: pretrained[weights])
    assert compute_scores(load_metric("lpips_alex"), *glyphs) == pytest.approx(expected, abs=1e-5)
    monkeypatch.setattr(torchvision.models, "alexnet", raise_connection_error)
    with pytest.raises(UserError, match=r"cannot download AlexNet's weights.*omit lpips_alex"):
        load_metric("lpips_alex")


def test_a_size_too_small_for_a_metric_is_refused_with_the_reason(cli, smoke_options):
    small_store = build_store(Path("small"), size=16)
    message = cli.run_expecting_error(
        "run", "model=content", *smoke_options, f"data.path={small_store.directory}", "metrics=lpips"
    )
    assert "LPIPS is unavailable at 16 px" in message
