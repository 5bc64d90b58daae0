"""Makes a smaller copy of the renderer for one style, which tunes and runs faster."""

from copy import deepcopy
from itertools import batched

import torch
from torch import Tensor, nn

from fontbench_redraw.networks import ModulatedBlock, StrokeRenderer

RIDGE = 1e-6  # of a Gram matrix's trace; above its rounding error in float32


def prune_renderer(renderer: StrokeRenderer, skeletons: Tensor, style_code: Tensor) -> StrokeRenderer:
    """A copy with the same output for `skeletons`. A style activates few of the blocks' hidden channels."""
    pruned = deepcopy(renderer)
    blocks = [*pruned.encoder, *pruned.decoder]
    hooks = [block.register_forward_pre_hook(ModulatedBlock.prune) for block in blocks]
    pruned(skeletons, style_code)
    for hook in hooks:
        hook.remove()
    return pruned.requires_grad_(False)


def reduce_rank(renderer: StrokeRenderer, skeletons: Tensor, style_code: Tensor, rank: int) -> StrokeRenderer:
    """A copy whose residual stream has at most `rank` channels at each resolution.

    The stream has no nonlinearity, so a projection of it folds into the layers that write and read it.
    """
    reduced = deepcopy(renderer).requires_grad_(False)
    for level, (covariance, sensitivity) in enumerate(_measure_streams(reduced, skeletons, style_code)):
        encode, decode = (
            matrix.to(skeletons) for matrix in _truncate_balanced(covariance, sensitivity, rank)
        )
        blocks = reduced.encoder[level], reduced.decoder[level]
        writers = [[reduced.stem, *reduced.down][level], *reduced.up[level : level + 1]]
        readers = [[reduced.head, *reduced.up][level], *reduced.down[level : level + 1]]
        with torch.autocast(skeletons.device.type, enabled=False):
            for layer in (*writers, *(block.get_submodule("second") for block in blocks)):
                _project_weight(layer, encode, axis=0)
                layer.bias = nn.Parameter(encode @ layer.get_parameter("bias"))
            for layer in (*readers, *(block.get_submodule("first") for block in blocks)):
                _project_weight(layer, decode.T, axis=1)
    return reduced.requires_grad_(False)


def _measure_streams(
    renderer: StrokeRenderer, skeletons: Tensor, style_code: Tensor
) -> list[tuple[Tensor, Tensor]]:
    """For each level, the Gram matrices of the stream and of the gradient of a random sum of the output."""
    streams: dict[nn.Module, tuple[Tensor, Tensor]] = {}
    hooks = [
        block.register_forward_hook(
            lambda module, inputs, output: streams.update({module: (inputs[0], output)})
        )
        for block in (*renderer.encoder, *renderer.decoder)
    ]
    with torch.enable_grad():
        glyphs = renderer(skeletons.clone().requires_grad_(), style_code)
    for hook in hooks:
        hook.remove()
    noise = torch.randn(glyphs.shape, generator=torch.Generator().manual_seed(0)).to(glyphs)
    tensors = [
        t
        for blocks in zip(renderer.encoder, renderer.decoder, strict=True)
        for b in blocks
        for t in streams[b]
    ]
    gradients = torch.autograd.grad(glyphs, tensors, noise)
    levels = batched(zip(tensors, gradients, strict=True), 4, strict=True)
    return [(_compute_gram([t for t, _ in level]), _compute_gram([g for _, g in level])) for level in levels]


def _compute_gram(feature_maps: list[Tensor]) -> Tensor:
    rows = torch.cat([features.detach().movedim(1, -1).flatten(0, 2) for features in feature_maps]).float()
    with torch.autocast(rows.device.type, enabled=False):
        return (rows.T @ rows).cpu().double()


def _truncate_balanced(covariance: Tensor, sensitivity: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    """Balanced truncation (Moore, 1981): a projection, `decode @ encode`, that changes the output little.

    `decode` is orthonormal, which keeps the weights at the scale that the learning rate assumes.
    """
    activation_root, gradient_root = (
        torch.linalg.cholesky(gram + (RIDGE * gram.trace() + 1e-30) * torch.eye(len(gram)))
        for gram in (covariance, sensitivity)
    )
    left, values, right = torch.linalg.svd(gradient_root.T @ activation_root)
    decode, triangle = torch.linalg.qr(activation_root @ right[:rank].T)
    return triangle @ (gradient_root @ left[:, :rank] / values[:rank]).T, decode


def _project_weight(layer: nn.Module, matrix: Tensor, axis: int) -> None:
    """Multiplies the output channels (`axis` 0) or the input channels (`axis` 1) by `matrix`."""
    axis = 1 - axis if isinstance(layer, nn.ConvTranspose2d) else axis
    weight = torch.tensordot(matrix, layer.get_parameter("weight"), ([1], [axis])).movedim(0, axis)
    layer.weight = nn.Parameter(weight.contiguous())
