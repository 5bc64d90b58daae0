import pytest
import torch
from safetensors.torch import load_file

from fontbench.glyphs.tensors import to_tensor
from fontbench_redraw.compression import prune_renderer, reduce_rank
from fontbench_redraw.networks import StrokeRenderer, StyleEncoder
from fontbench_redraw.strokes import rasterize_strokes
from fontbench_redraw.weights import BUNDLED_RANK, WEIGHTS_PATH
from support.strokes import SANS


@pytest.fixture(scope="module")
def arguments():
    """The bundled renderer, skeletons and a style code."""
    networks = torch.nn.ModuleDict({"inker": StrokeRenderer(48), "style": StyleEncoder()})
    networks.requires_grad_(False).load_state_dict(load_file(WEIGHTS_PATH))
    skeletons = to_tensor(rasterize_strokes([SANS.get_strokes(character) for character in "永道"], 64))
    return networks["inker"], skeletons, networks["style"](skeletons[:1])


def count_weights(renderer):
    return sum(parameter.numel() for parameter in renderer.parameters())


def test_pruning_keeps_the_output(arguments):
    renderer, *inputs = arguments
    pruned = prune_renderer(*arguments)
    assert count_weights(pruned) < count_weights(renderer) / 2
    torch.testing.assert_close(pruned(*inputs), renderer(*inputs), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("rank", "tolerance"), [(1000, 1e-4), (BUNDLED_RANK, 0.02)])
def test_a_lower_rank_keeps_the_output_approximately(arguments, rank, tolerance):
    renderer, *inputs = arguments
    reduced = reduce_rank(prune_renderer(*arguments), *inputs, rank)
    assert len(reduced.stem.weight) == min(rank, 48)
    assert (reduced(*inputs) - renderer(*inputs)).abs().mean() < tolerance
