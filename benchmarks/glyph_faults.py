"""Known faults for real glyphs. Strokes are found by morphology, independently of `stroke_errors`.

Each function returns None if the glyph has no suitable stroke.
"""

import cv2
import numpy as np
from scipy import ndimage

from fontbench.glyphs.skeleton import measure_stroke_width

MIN_BAR_LENGTH, GAP_LENGTH, ADDED_LENGTH = 0.25, 0.05, 0.3  # fractions of the canvas


def find_bar(glyph, rng):
    """A mask of one horizontal stroke, without the strokes that cross it."""
    ink = glyph < 215
    width = measure_stroke_width(glyph) * len(glyph)
    bars = ndimage.binary_opening(ink, np.ones((1, round(MIN_BAR_LENGTH * len(glyph)))))
    crossing = ndimage.binary_opening(ink, np.ones((round(1.5 * width) + 4, 1)))
    labels, count = ndimage.label(bars)
    for label in rng.permutation(count) + 1:
        mask = ndimage.binary_dilation(labels == label, np.ones((5, 3))) & ~crossing
        columns = (mask & (labels == label)).any(0)
        if columns.sum() >= 0.8 * MIN_BAR_LENGTH * len(glyph) and not ((labels != label) & bars & mask).any():
            return mask & columns
    return None


def _apply_to_bar(glyph, rng, select_pixels):
    for transpose in rng.permutation([np.transpose, np.asarray]):
        image = transpose(glyph)
        if (bar := find_bar(image, rng)) is not None and (erased := select_pixels(bar)) is not None:
            return transpose(np.where(erased, 255, image))
    return None


def erase_stroke(glyph, rng):
    """Erases one horizontal or vertical stroke."""
    return _apply_to_bar(glyph, rng, lambda bar: bar)


def cut_stroke(glyph, rng):
    """Cuts a gap into one horizontal or vertical stroke, away from its ends and junctions."""
    gap = round(GAP_LENGTH * len(glyph))

    def select_gap(bar):
        centres = np.flatnonzero(ndimage.binary_erosion(bar.any(0), np.ones(3 * gap + 2)))
        if not len(centres):
            return None
        offsets = np.arange(len(glyph)) - rng.choice(centres) + gap // 2
        return bar & (offsets >= 0) & (offsets < gap)

    return _apply_to_bar(glyph, rng, select_gap)


def erase_dot(glyph, rng):
    """Erases one small connected component: a dot or a short stroke."""
    labels, count = ndimage.label(glyph < 215, np.ones((3, 3)))
    extents = [max(labels[box].shape) / len(glyph) for box in ndimage.find_objects(labels)]
    dots = [index + 1 for index, extent in enumerate(extents) if 0.08 <= extent < MIN_BAR_LENGTH]
    if count < 2 or not dots:
        return None
    return np.where(ndimage.binary_dilation(labels == rng.choice(dots)), 255, glyph)


def add_stroke(glyph, rng):
    """Adds a straight stroke of the glyph's mean width, of which at most a quarter overlaps its ink."""
    size, supersampling = len(glyph), 4
    width = max(round(measure_stroke_width(glyph) * size * supersampling), supersampling)
    for _ in range(30):
        angle, centre = rng.uniform(0, np.pi), rng.uniform(0.25, 0.75, 2)
        offset = ADDED_LENGTH / 2 * np.array([np.cos(angle), np.sin(angle)])
        start, end = (np.array([centre - offset, centre + offset]) * size * supersampling).astype(int)
        canvas = cv2.line(np.full((size * supersampling,) * 2, 255, np.uint8), start, end, 0, width)
        stroke = cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)
        if (glyph[stroke < 128] < 128).mean() <= 0.25:
            return np.minimum(glyph, stroke)
    return None


def blur_glyph(glyph, sigma):
    """`sigma` is a fraction of the canvas."""
    return cv2.GaussianBlur(glyph, (0, 0), sigma * len(glyph))


def shift_glyph(glyph, distance):
    """Moves the glyph to the right and down; `distance` per axis is a fraction of the canvas."""
    matrix = np.array([[1, 0, distance * len(glyph)], [0, 1, distance * len(glyph)]])
    return cv2.warpAffine(glyph, matrix, glyph.shape, borderValue=255)


def warp_glyph(glyph, rng, distance):
    """A smooth random change of layout; `distance` is its RMS per axis, as a fraction of the canvas."""
    field = cv2.resize(rng.normal(size=(3, 3, 2)), glyph.shape, interpolation=cv2.INTER_CUBIC)
    field *= distance * len(glyph) / np.sqrt(np.square(field).mean())
    positions = np.indices(glyph.shape)[::-1].transpose(1, 2, 0) + field
    return cv2.remap(glyph, positions.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=255)


def embolden_glyph(glyph):
    """Widens every stroke by 1/64 of the canvas."""
    return cv2.erode(glyph, np.ones((1 + round(len(glyph) / 64),) * 2, np.uint8))
