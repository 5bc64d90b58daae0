"""The bundled weights. `rebuild.py` trains them."""

from fontbench.inference.weights import load_weights
from fontbench.methods import Context
from fontbench.results.result import WEIGHTS
from fontbench_redraw import WEIGHTS_DIRECTORY, RedrawConfig
from fontbench_redraw.method import Redraw

WEIGHTS_PATH = WEIGHTS_DIRECTORY / WEIGHTS
BUNDLED_RANK = 32


def load_bundled_generator(context: Context) -> Redraw:
    generator = Redraw(RedrawConfig(rank=BUNDLED_RANK), context)
    load_weights(WEIGHTS_PATH, generator)
    return generator.to(context.device).eval().requires_grad_(False)
