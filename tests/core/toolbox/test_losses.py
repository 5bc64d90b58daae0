import torch

from fontbench.toolbox.losses import call_frozen


def test_a_frozen_call_has_gradients_for_its_inputs_only():
    layer, x = torch.nn.Linear(3, 1), torch.randn(3, requires_grad=True)
    call_frozen(layer, x).backward()
    assert torch.equal(x.grad, layer.weight[0])
    assert layer.weight.grad is None
