"""Simulated scans and photos of filled templates, and measurements of traced glyphs."""

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageChops, ImageDraw, ImageFont

from fontbench_designer.input import template_layout as layout

PIXELS_PER_MM = 10


def fill_template_page(pdf_path, glyphs, page_index=0):
    """`glyphs` maps a cell index to an image."""
    with pypdfium2.PdfDocument(pdf_path) as document:
        page = document[page_index].render(PIXELS_PER_MM * 25.4 / 72).to_pil().convert("L")
    margins = (np.array(page.size) / PIXELS_PER_MM - (layout.WIDTH, layout.HEIGHT)) / 2
    ink, size = Image.new("L", page.size, 255), round(layout.BOX_SIZE * 0.9 * PIXELS_PER_MM)
    for cell_index, glyph in glyphs.items():
        origin = (margins + layout.get_box_origin(cell_index) + layout.BOX_SIZE * 0.05) * PIXELS_PER_MM
        resized = Image.fromarray(glyph).resize((size, size), Image.Resampling.BICUBIC)
        ink.paste(resized, origin.round().astype(int).tolist())
    return ImageChops.multiply(page, ink)


def simulate_lighting(image, seed=0):
    """Grey ink on a yellowish background, with uneven illumination, a shadow and sensor noise."""
    gray = np.asarray(image.convert("L"), np.float32) / 255
    y, x = np.mgrid[0 : 1 : gray.shape[0] * 1j, 0 : 1 : gray.shape[1] * 1j].astype(np.float32)
    illumination = (0.95 - 0.25 * x) * (1 - 0.3 / (1 + np.exp(-25 * (y + 0.4 * x - 0.8))))
    rgb = ((0.2 + 0.8 * gray) * illumination)[..., None] * np.float32([255, 246, 222])
    noise = np.random.default_rng(seed).standard_normal(gray.shape, np.float32)[..., None] * 3
    return Image.fromarray((rgb + noise).clip(0, 255).astype(np.uint8))


def simulate_photo(page, quarter_turns=0, max_size=2800):
    """A perspective view of `page` on a dark background."""
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(page.size)
    projected = np.float32([[0.13, 0.05], [0.9, 0.09], [0.97, 0.96], [0.04, 0.92]]) * np.float32(page.size)
    homography = cv2.getPerspectiveTransform(corners, projected)
    warped = cv2.warpPerspective(np.asarray(page), homography, page.size, borderValue=50)
    photo = Image.fromarray(np.rot90(cv2.GaussianBlur(warped, (0, 0), 0.7), quarter_turns))
    photo.thumbnail((max_size, max_size))
    return simulate_lighting(photo)


def compute_iou(first, second):
    first, second = np.asarray(first) < 128, np.asarray(second) < 128
    return (first & second).sum() / (first | second).sum()


def rasterize_font_glyph(font, character, size, supersampling=8):
    """With FreeType, on the canvas that the glyph was generated on."""
    supersampled_size = supersampling * size
    canvas = Image.new("L", (supersampled_size, supersampled_size), 255)
    centre, em = supersampled_size / 2, 0.88 * supersampled_size
    face = ImageFont.truetype(font, em, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(canvas).text((centre - em / 2, centre + 0.38 * em), character, 0, face, "ls")
    return np.asarray(canvas.reduce(supersampling))


def count_segments(glyph):
    """One curve for each off-curve point, and one line for each pair of adjacent on-curve points."""
    flags = [on_curve for _, on_curve in glyph.contours]
    return sum(int((~on_curve).sum() + (on_curve & np.roll(on_curve, 1)).sum()) for on_curve in flags)
