"""Glyphs that no model generates: centre lines stroked with a round pen of the writer's width and slant."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image, ImageDraw

from fontbench.glyphs.skeleton import skeletonize_glyph
from fontbench.glyphs.store import Pixels
from fontbench_datasets.fonts.font_file import FontFile, FontSource, translate_font_errors
from fontbench_datasets.fonts.punctuation import (
    PUNCTUATION_CURVES,
    RASTER_SIZE,
    rasterize_curves,
)
from fontbench_datasets.fonts.render import EM, FaceRenderer
from fontbench_designer.font.letterforms import CAP_HEIGHT, parse_letterform
from fontbench_designer.font.metrics import BASELINE, FontGlyph, FontMetrics, is_full_width
from fontbench_designer.font.tracing import Contour, trace_glyph


def rasterize_built_in(character: str, pen_width: float) -> Pixels:
    """A letter's ink, not its centre line, reaches from the baseline to the cap height."""
    if character in PUNCTUATION_CURVES:
        return rasterize_curves(PUNCTUATION_CURVES[character], pen_width)
    y_scale = EM - pen_width / CAP_HEIGHT
    curves = [
        [(100 * (0.2 + EM * x), 100 * (BASELINE - pen_width / 2 - y_scale * y)) for x, y in curve]
        for curve in parse_letterform(character)
    ]
    return rasterize_curves(curves, pen_width)


def rasterize_content(source: FontSource, characters: str, pen_width: float) -> dict[str, Pixels]:
    """The centre lines of those of `characters` that `source` has, at their positions in that font."""
    outlines, images = FaceRenderer([source], characters).outlines, {}
    if not outlines:
        return {}
    with translate_font_errors(source.path):
        font = FontFile(source).load_at_size(EM * RASTER_SIZE, next(iter(outlines)))
        for character in outlines:
            baseline = 0.5 + EM * FontMetrics.canvas_centre[1] if is_full_width(character) else BASELINE
            canvas = Image.new("L", (RASTER_SIZE, RASTER_SIZE), 255)
            ImageDraw.Draw(canvas).text((RASTER_SIZE / 2, RASTER_SIZE * baseline), character, 0, font, "ms")
            images[character] = np.asarray(canvas)
    return {c: _restroke_glyph(image, pen_width) for c, image in images.items() if image.min() < 128}


def _restroke_glyph(glyph: Pixels, pen_width: float) -> Pixels:
    """A shape that is about as wide as it is long, such as a dot or ■, has no centre line and is kept."""
    is_ink, skeleton = glyph < 128, skeletonize_glyph(glyph)
    radii = cv2.distanceTransform(is_ink.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(is_ink.view(np.uint8))
    distances = cv2.distanceTransform((~skeleton).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    is_stroked = distances <= pen_width * RASTER_SIZE / 2
    for label in range(1, count):
        is_component = labels == label
        if stats[label, cv2.CC_STAT_AREA] < 8 * radii[is_component].max() ** 2:
            is_stroked |= is_component
    bottom, stroked_bottom = (np.flatnonzero(mask.any(1))[-1] for mask in (is_ink, is_stroked))
    aligned = np.roll(is_stroked, bottom - stroked_bottom, 0)  # so that a letter stays on the baseline
    return np.where(aligned, 0, 255).astype(np.uint8)


@dataclass(frozen=True)
class Pen:
    width: float  # as a fraction of the canvas
    metrics: FontMetrics

    def build_glyph(self, character: str, image: Pixels | None = None) -> FontGlyph:
        """From an upright `image`, by default that of the built-in form."""
        contours = trace_glyph(rasterize_built_in(character, self.width) if image is None else image)
        slant = 0 if is_full_width(character) else self.metrics.slant
        sheared = [Contour(c.points + slant * (BASELINE - c.points.imag), c.on_curve) for c in contours]
        return replace(self.metrics, baseline=BASELINE).build_glyph(character, sheared)
