"""Small losses that several methods share."""

from typing import Any

from torch import Tensor, nn
from torch.func import functional_call


def signed_l1(output: Tensor, target: Tensor) -> Tensor:
    """The L1 loss on the papers' scale of [-1, 1], for `output` and `target` in [0, 1]."""
    return 2 * (output - target).abs().mean()


def call_frozen(network: nn.Module, *inputs: object) -> Any:
    """Call `network` with detached parameters, so that gradients reach only `inputs`."""
    return functional_call(
        network, {name: parameter.detach() for name, parameter in network.named_parameters()}, inputs
    )
