"""Separates ink from any background under uneven illumination, and returns it as black on white."""

import cv2
import numpy as np
from PIL import Image

from fontbench.glyphs.image_files import measure_dark_border_fraction
from fontbench.glyphs.store import Pixels
from fontbench_datasets.skeletons.bundled import load_skeleton_faces
from fontbench_designer.input.frames import InkDensity, find_frame

GLYPH_SIZE = 512
MIN_STROKE_DENSITY = 0.3
MIN_COMPONENT_AREA = 2e-4  # as a fraction of the glyph's square
MAX_GUIDE_LINE_WIDTH = 7  # pixels


def compute_ink_density(rgb: Pixels, kernel_size: int) -> InkDensity:
    """The background is estimated by morphological closing, so `kernel_size` must exceed the stroke width."""
    density = _correct_illumination(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)), kernel_size)
    # A coloured guide line is bright in some channel. Black ink is dark in all of them.
    max_channel_density = _correct_illumination(np.maximum.reduce([*cv2.split(rgb)]), kernel_size)
    is_stroke = density > 0.8 * np.quantile(density, 0.999)
    is_black_ink = is_stroke.any() and np.median(max_channel_density[is_stroke] / density[is_stroke]) > 0.85
    return max_channel_density if is_black_ink else density


def _correct_illumination(gray: Pixels, kernel_size: int) -> InkDensity:
    stride = max(1, kernel_size // 24)
    downscaled = cv2.resize(gray, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA)
    kernel = np.ones((kernel_size // stride | 1,) * 2, np.uint8)
    closed = cv2.morphologyEx(downscaled, cv2.MORPH_CLOSE, kernel)
    background = cv2.resize(closed, gray.shape[::-1], interpolation=cv2.INTER_LINEAR).astype(np.float32)
    return (1 - gray / background.clip(1)).clip(0).astype(np.float32)


def estimate_stroke_density(density: InkDensity) -> float:
    """The ink density in the interior of a stroke."""
    peak = float(np.quantile(density, 0.999))
    return max(MIN_STROKE_DENSITY, float(np.quantile(density[density >= 0.7 * peak], 0.75)))


def extract_glyph(density: InkDensity, stroke_density: float) -> Pixels:
    """Thresholds at half of `stroke_density`, with antialiasing. Removes guide lines and small components."""
    mask = (density > stroke_density / 2).astype(np.uint8)
    kernel = np.ones((MAX_GUIDE_LINE_WIDTH + 2, 1), np.uint8)
    for view in (mask, mask.T):
        is_guide_line = view.mean(1) > 0.97
        opened = cv2.morphologyEx(np.ascontiguousarray(view), cv2.MORPH_OPEN, kernel)
        is_near_guide_line = np.convolve(is_guide_line, np.ones(3), "same") > 0
        view[is_near_guide_line] = opened[is_near_guide_line]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    is_kept = stats[:, cv2.CC_STAT_AREA] >= MIN_COMPONENT_AREA * max(density.shape) ** 2
    is_kept[0] = False  # the background
    dilated = cv2.dilate(is_kept[labels].astype(np.uint8), np.ones((3, 3), np.uint8))
    alpha = (0.5 + 2.5 * (density / stroke_density - 0.5)).clip(0, 1)
    return (255 - 255 * dilated * alpha).round().astype(np.uint8)


def _is_enclosed(character: str | None) -> bool:
    """Whether a closed stroke surrounds most of the character. It is assumed for all but known ideographs."""
    face = load_skeleton_faces()[0]
    if character is None or character not in face:
        return True
    is_ink = (face.read(character)[0] < 128).view(np.uint8)
    boundaries, _ = cv2.findContours(is_ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    _, _, width, height = cv2.boundingRect(is_ink)
    return max(map(cv2.contourArea, boundaries)) > 0.5 * width * height


def clean_glyph(image: Image.Image, character: str | None) -> Pixels:
    """One glyph, without any frame around it, centred in a square of `GLYPH_SIZE` pixels."""
    width, height = (max(1, round(length * GLYPH_SIZE / max(image.size))) for length in image.size)
    rgb = np.asarray(image.convert("RGB").resize((width, height), Image.Resampling.BICUBIC))
    gray = rgb.mean(2)
    threshold = float(np.quantile(gray, [0.002, 0.998]).mean())  # relative, since a photo has any exposure
    if (gray < threshold).mean() > 0.5 and measure_dark_border_fraction(gray, threshold) > 0.75:
        rgb = 255 - rgb
    density = compute_ink_density(rgb, GLYPH_SIZE * 3 // 4)
    # `density` omits a coloured frame around black ink, but the frame of an empty cell is its only ink.
    frame = find_frame(density, is_enclosed=_is_enclosed(character))
    glyph, region = np.full(density.shape, 255, np.uint8), frame.interior if frame else (slice(None),) * 2
    if not (frame and frame.is_empty(density)):
        glyph[region] = extract_glyph(density[region], estimate_stroke_density(density[region]))
    padding = [((GLYPH_SIZE - length) // 2, (GLYPH_SIZE - length + 1) // 2) for length in glyph.shape]
    return np.pad(glyph, padding, constant_values=255)
