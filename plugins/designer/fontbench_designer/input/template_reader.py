"""Detects a template page in a scan or photo, and extracts the handwritten glyphs."""

from pathlib import Path

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray
from PIL import Image

from fontbench.errors import UserError
from fontbench.glyphs.store import Pixels
from fontbench_designer.input import template_layout as layout
from fontbench_designer.input.cleaning import (
    GLYPH_SIZE,
    compute_ink_density,
    estimate_stroke_density,
    extract_glyph,
)
from fontbench_designer.input.frames import InkDensity

MIN_PAGE_SIZE = 500  # pixels along the longer side
DETECTION_SIZE = 1800  # a larger image is downscaled to this for marker detection
PIXELS_PER_MM = 12
BOX_INSET = 0.45  # mm, cropped from each side of a box to remove its border
MIN_PAGE_STROKE_DENSITY = 0.45  # over twice the density of the guide lines
MIN_LETTER_INK, MIN_PUNCTUATION_INK = 0.002, 0.0003  # fractions of a box; less is noise
MAX_MARKER_BRIGHTNESS = 0.7  # relative to the paper; print that shows through a page's back is brighter


def read_template_page(image: Image.Image, path: Path) -> dict[str, Pixels] | None:
    """The glyphs in the filled boxes, or None if `image` shows no template page."""
    if max(image.size) < MIN_PAGE_SIZE:
        return None
    rgb, gray = np.asarray(image.convert("RGB")), np.asarray(image.convert("L"))
    markers = _detect_markers(gray)
    if len(markers) < 2 and (inverted_markers := _detect_markers(255 - gray)):
        markers, rgb = inverted_markers, 255 - rgb
    if len(markers) < 2 and (_is_faint(gray) or not _decode_characters(gray)):
        return None
    if missing := [name for marker_id, name in enumerate(layout.CORNER_NAMES) if marker_id not in markers]:
        raise UserError(
            f"{path}: the page's {' and '.join(missing)} marker is cut off or blurred; "
            "scan or photograph it again with all four corners"
        )
    density = compute_ink_density(_rectify_page(rgb, markers), 12 * PIXELS_PER_MM)
    characters = _decode_characters(_crop_qr_code(density)) or _decode_characters(gray)
    if not characters:
        raise UserError(f"{path}: the page's QR code cannot be read; use a sharper or larger image")

    box_size, boxes = round((layout.BOX_SIZE - 2 * BOX_INSET) * PIXELS_PER_MM), {}
    for cell_index, character in enumerate(characters):
        left, top = (round((mm + BOX_INSET) * PIXELS_PER_MM) for mm in layout.get_box_origin(cell_index))
        boxes[character] = density[top : top + box_size, left : left + box_size]
    stroke_density = max(MIN_PAGE_STROKE_DENSITY, estimate_stroke_density(np.stack(list(boxes.values()))))
    glyphs = {}
    for character, box in boxes.items():
        resized = cv2.resize(box, (GLYPH_SIZE, GLYPH_SIZE), interpolation=cv2.INTER_CUBIC)
        glyph = extract_glyph(np.asarray(resized), stroke_density)
        if (glyph < 128).mean() >= (MIN_LETTER_INK if character.isalnum() else MIN_PUNCTUATION_INK):
            glyphs[character] = glyph
    return glyphs


def _is_faint(gray: Pixels) -> bool:
    darkest, paper = np.quantile(gray[::4, ::4], [0.002, 0.5])
    return bool(darkest > MAX_MARKER_BRIGHTNESS * paper)


def _detect_markers(gray: Pixels) -> dict[int, NDArray[np.float32]]:
    """The four corner points of each detected marker, by marker id."""
    scale = min(1, DETECTION_SIZE / max(gray.shape))
    downscaled = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, ids, _ = cv2.aruco.ArucoDetector(layout.MARKER_DICTIONARY, parameters).detectMarkers(downscaled)
    return {
        int(marker_id): ((points[0] + 0.5) / scale - 0.5).astype(np.float32)
        for marker_id, points in zip([] if ids is None else ids.ravel().tolist(), corners, strict=True)
        if marker_id < len(layout.MARKER_ORIGINS)
    }


def _rectify_page(rgb: Pixels, markers: dict[int, NDArray[np.float32]]) -> Pixels:
    square = layout.MARKER_SIZE * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    page_points = np.concatenate([square + layout.MARKER_ORIGINS[marker_id] for marker_id in markers])
    image_points = np.concatenate(list(markers.values()))
    homography, _ = cv2.findHomography(image_points, page_points * PIXELS_PER_MM - 0.5)
    size = layout.WIDTH * PIXELS_PER_MM, layout.HEIGHT * PIXELS_PER_MM
    return np.asarray(cv2.warpPerspective(rgb, homography, size, flags=cv2.INTER_CUBIC))


def _crop_qr_code(density: InkDensity) -> Pixels:
    """The QR code of a rectified page, padded with a quiet zone."""
    left, top = (PIXELS_PER_MM * mm for mm in layout.QR_CODE_ORIGIN)
    size, margin = layout.QR_CODE_SIZE * PIXELS_PER_MM, PIXELS_PER_MM
    crop = density[top : top + size + margin, left - 2 * margin : left + size + 2 * margin]
    return np.pad(255 - 255 * crop, 40, constant_values=255).astype(np.uint8)


def _decode_characters(gray: Pixels) -> str:
    """The characters that a template's QR code lists, or an empty string."""
    for code in zxingcpp.read_barcodes(gray, zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)):
        if code.bytes.startswith(layout.SIGNATURE):
            payload = code.bytes.removeprefix(layout.SIGNATURE)
            return payload.decode("utf-16-be", "ignore")[: layout.CELL_COUNT]
    return ""
