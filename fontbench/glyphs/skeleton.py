"""Glyph skeletons (centre lines), like the line font that the FSFont paper takes as content."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage.morphology import skeletonize

from fontbench.glyphs.store import Pixels

MIN_SKELETON_SIZE = 128  # below it, diagonals alias
INK_THRESHOLD = 170  # well above mid-grey, so that hairlines count as ink
PEN_WIDTH = 2.5 / 128  # of the canvas


def skeletonize_glyph(glyph: Pixels) -> NDArray[np.bool_]:
    """The skeleton, one pixel wide, at a multiple of the glyph's size."""
    size = len(glyph) * math.ceil(MIN_SKELETON_SIZE / len(glyph))
    upscaled = Image.fromarray(glyph).resize((size, size), Image.Resampling.BICUBIC)
    return skeletonize(np.asarray(upscaled) < INK_THRESHOLD)


def render_skeleton(glyph: Pixels, pen_width: float = PEN_WIDTH) -> Pixels:
    """The glyph's skeleton, rasterised with a Gaussian pen; `pen_width` is a fraction of the canvas."""
    skeleton = skeletonize_glyph(glyph).astype(np.float32)
    width = pen_width * len(skeleton)
    ink = gaussian_filter(skeleton, width / 3, mode="constant", truncate=3) * width
    pixels = np.round(255 * (1 - ink.clip(0, 1))).astype(np.uint8)
    return np.asarray(Image.fromarray(pixels).reduce(len(pixels) // len(glyph)))


def measure_stroke_length(glyph: Pixels) -> float:
    """The length of all strokes, in canvas widths: a measure of complexity that suits any script."""
    skeleton = skeletonize_glyph(glyph)
    return float(skeleton.sum() / len(skeleton))


def measure_stroke_width(glyph: Pixels) -> float:
    """The mean width of the strokes, as a fraction of the canvas."""
    return float(1 - glyph.mean() / 255) / max(measure_stroke_length(glyph), 1 / len(glyph))
