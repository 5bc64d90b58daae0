"""Makes the ink of a rendered glyph agree with its skeleton, whatever the renderer has learnt."""

import cv2
import numpy as np

from fontbench.glyphs.skeleton import INK_THRESHOLD
from fontbench.glyphs.store import Pixels
from fontbench_redraw.strokes import Strokes

CANVAS_SIZE, LINE_WIDTH = 512, 6  # the thinnest line that stays connected at 128 px


def repair_glyph(glyph: Pixels, strokes: Strokes) -> Pixels:
    """Inks all of `strokes` with at least a hairline, and erases the ink that is not connected to them."""
    canvas = strokes.draw_polylines(CANVAS_SIZE, LINE_WIDTH)
    line = np.asarray(cv2.resize(canvas, glyph.shape, interpolation=cv2.INTER_AREA), np.uint8)
    glyph = np.minimum(glyph, 255 - line)
    count, labels = cv2.connectedComponents((glyph < 128).view(np.uint8), connectivity=4)
    is_stray = np.bincount(labels[line > 255 - INK_THRESHOLD], minlength=count) == 0
    is_stray[0] = False  # the background
    if is_stray.any():
        stray = is_stray[labels.astype(np.intp)]
        grey_edges = cv2.dilate(stray.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) & (labels == 0)
        glyph[stray | (grey_edges & (line == 0))] = 255
    return glyph
