from copy import deepcopy

import pytest
import torch
from torch import nn

from fontbench.training.muon import Muon, orthogonalise
from fontbench.training.optimisers import find_hidden_matrices


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_orthogonalisation_keeps_the_singular_vectors_and_levels_the_values(shape):
    matrices = torch.randn(3, *shape) * torch.tensor([1e-3, 1, 100])[:, None, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    diagonal = left.mT @ orthogonalise(matrices) @ right.mT
    torch.testing.assert_close(diagonal, torch.eye(16).expand(3, -1, -1), atol=0.35, rtol=0)


def test_updates_equal_those_of_pytorchs_muon_and_adam():
    kernel, bias = nn.Parameter(torch.randn(16, 4, 3, 3)), nn.Parameter(torch.randn(16))
    matrix, expected_bias = nn.Parameter(kernel.detach().flatten(1).clone()), deepcopy(bias)
    groups = [{"params": [bias], "lr": 0.01}, {"params": [kernel], "lr": 0.1, "is_matrix": True}]
    optimisers = (
        Muon(groups, (0.9, 0.99), torch.float32),
        torch.optim.Muon([matrix], lr=0.1, weight_decay=0.05),
        torch.optim.Adam([expected_bias], 0.01, (0.9, 0.99)),
    )
    for _ in range(4):
        kernel.grad, bias.grad = torch.randn_like(kernel), torch.randn_like(bias)
        matrix.grad, expected_bias.grad = kernel.grad.flatten(1).clone(), bias.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(bias, expected_bias)
    torch.testing.assert_close(kernel.flatten(1), matrix, atol=5e-3, rtol=0)  # PyTorch's is in bfloat16


def test_only_hidden_weight_matrices_get_muon():
    hidden = nn.Conv2d(16, 32, 3), nn.Linear(32, 32)
    others = nn.Conv2d(1, 16, 3), nn.Conv2d(32, 1, 3), nn.Embedding(32, 32), nn.LayerNorm(32)
    assert find_hidden_matrices(nn.ModuleList([*hidden, *others])) == {layer.weight for layer in hidden}
