"""Obviously defective glyphs for the attention checks."""

import numpy as np

from fontbench.glyphs.store import Pixels

ERASED_INK_FRACTION = 0.4


def corrupt_glyph(glyph: Pixels, rng: np.random.Generator) -> Pixels:
    """Erases the ink on a random side, and pastes a rotated patch of it over the remainder."""
    quarter_turns = int(rng.integers(4))
    image = np.rot90(glyph, quarter_turns).copy()
    cumulative_ink = (255 - image.astype(int)).sum(1).cumsum()
    last_erased_row = int(np.searchsorted(cumulative_ink, ERASED_INK_FRACTION * cumulative_ink[-1]))
    erased_height = min(last_erased_row + 1, len(image) - 1)
    patch = image[:erased_height, : len(image) - erased_height].T[::-1].copy()
    image[:erased_height] = 255
    left = int(rng.integers(len(image) - erased_height + 1))
    destination = image[erased_height:, left : left + erased_height]
    np.minimum(destination, patch, out=destination)
    return np.ascontiguousarray(np.rot90(image, -quarter_turns))
