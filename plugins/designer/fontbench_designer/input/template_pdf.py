"""Renders the printable template."""

import string
from io import BytesIO
from itertools import batched

import numpy as np
import zxingcpp
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.units import mm
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from fontbench.glyphs.store import Pixels
from fontbench_datasets.fonts.punctuation import PUNCTUATION_CURVES, rasterize_curves
from fontbench_datasets.skeletons.bundled import load_skeleton_faces
from fontbench_designer.font.letterforms import CAP_HEIGHT, DESCENDER, X_HEIGHT
from fontbench_designer.font.metrics import is_full_width
from fontbench_designer.font.tracing import trace_glyph
from fontbench_designer.input import template_layout as layout
from fontbench_redraw.strokes import Strokes

PAGE_SIZES = {"a4": A4, "letter": LETTER}
CID_FONTS = {"gbk": "STSong-Light", "shift_jis": "HeiseiMin-W3", "cp949": "HYSMyeongJo-Medium"}  # by codec
LATIN_PAGE_CHARACTERS = (
    f"{string.digits}{string.ascii_uppercase}{string.ascii_lowercase}.,:;!?'\"()-/@&%#+="
    "，。、；：？！“”‘’（）《》「」『』…"
)
GUIDE_BASELINE, GUIDE_EM = 0.72, 0.85  # fractions of a box, for proportional characters
INSTRUCTIONS = (
    "Write each character in the box below it, with a dark pen. Stay inside the box.",
    "Letters and digits stand on the solid line; small letters reach the first dashed line above it.",
    "You may leave boxes empty. Scan the page, or photograph it flat, with all four corners.",
)
CHINESE_INSTRUCTIONS = "请用深色笔在格内书写上方的字 不要出格 拍照时请包含四角"


def render_template(
    characters: str, page_size: tuple[float, float], *, has_latin_page: bool = False
) -> bytes:
    pages = list(map("".join, batched(characters, layout.CELL_COUNT, strict=False)))
    pages += [LATIN_PAGE_CHARACTERS] if has_latin_page else []
    width, height = page_size
    canvas = Canvas(pdf := BytesIO(), page_size, bottomup=False, invariant=True)
    canvas.setTitle("fontbench template")
    for page_number, page_characters in enumerate(pages, 1):
        canvas.translate((width - layout.WIDTH * mm) / 2, (height - layout.HEIGHT * mm) / 2)
        canvas.scale(mm, mm)
        _render_header(canvas, f"Page {page_number} of {len(pages)}", page_characters)
        for cell_index, character in enumerate(page_characters):
            _render_cell(canvas, character, *layout.get_box_origin(cell_index))
        canvas.showPage()
    canvas.save()
    return pdf.getvalue()


def _render_header(canvas: Canvas, title: str, characters: str) -> None:
    for marker_id, origin in enumerate(layout.MARKER_ORIGINS):
        marker = np.asarray(layout.MARKER_DICTIONARY.generateImageMarker(marker_id, 7), np.uint8)
        _render_bitmap(canvas, marker, origin, layout.MARKER_SIZE)
    payload = layout.SIGNATURE + characters.encode("utf-16-be")
    qr_code = zxingcpp.create_barcode(payload, zxingcpp.BarcodeFormat.QRCode, ec_level="M")
    qr_bitmap = np.array(qr_code.to_image(add_quiet_zones=False))
    _render_bitmap(canvas, qr_bitmap, layout.QR_CODE_ORIGIN, layout.QR_CODE_SIZE)
    canvas.setFont("Helvetica-Bold", 6)
    canvas.drawString(16, 7.5, f"fontbench  ·  {title}")
    canvas.setFont("Helvetica", 3.1)
    for index, line in enumerate(INSTRUCTIONS):
        canvas.drawString(0, 17.5 + 4.6 * index, line)
    for index, character in enumerate(CHINESE_INSTRUCTIONS):
        if character != " ":
            _render_character(canvas, character, 3.9 * index, 30, 4.2)


def _render_bitmap(canvas: Canvas, bitmap: Pixels, origin: tuple[float, float], size: float) -> None:
    path, step = canvas.beginPath(), size / len(bitmap)  # one path, or seams show between the squares
    for row, column in np.argwhere(bitmap < 128).tolist():
        path.rect(origin[0] + column * step, origin[1] + row * step, step, step)
    canvas.drawPath(path, stroke=0, fill=1)


def _render_cell(canvas: Canvas, character: str, left: float, top: float) -> None:
    _render_character(canvas, character, left, top - layout.LABEL_HEIGHT + 0.3, layout.LABEL_HEIGHT - 0.4)
    size, half = layout.BOX_SIZE, layout.BOX_SIZE / 2
    canvas.saveState()
    canvas.setLineWidth(0.12)
    canvas.setStrokeGray(0.7)
    canvas.rect(left, top, size, size)
    canvas.setStrokeGray(0.82)
    if is_full_width(character):
        guides = [(left + half, top, left + half, top + size), (left, top + half, left + size, top + half)]
    else:
        heights = 0, DESCENDER, X_HEIGHT, CAP_HEIGHT
        rows = (top + size * (GUIDE_BASELINE - GUIDE_EM * height) for height in heights)
        baseline, *guides = ((left, y, left + size, y) for y in rows)
        canvas.line(*baseline)
    canvas.setDash(0.7, 0.7)
    canvas.lines(guides)
    canvas.restoreState()


def _render_character(canvas: Canvas, character: str, left: float, top: float, size: float) -> None:
    """From a bundled skeleton or built-in form where possible, so that no Chinese font need be installed."""
    face = load_skeleton_faces()[0]
    if character in face:
        _render_skeleton(canvas, face.read(character)[0], left, top, size)
    elif character in PUNCTUATION_CURVES:
        _render_punctuation(canvas, character, left, top, size)
    elif character.encode("cp1252", "ignore"):
        canvas.setFont("Times-Roman", size)  # serifs tell I, l and 1 apart
        canvas.drawString(left + 0.3, top + 0.74 * size, character)
    else:
        _render_with_system_font(canvas, character, left, top, size)


def _render_with_system_font(canvas: Canvas, character: str, left: float, top: float, size: float) -> None:
    """A PDF viewer substitutes an installed font for these. The code point remains if it has none."""
    if font_name := next(
        (name for codec, name in CID_FONTS.items() if character.encode(codec, "ignore")), None
    ):
        registerFont(UnicodeCIDFont(font_name))
        canvas.setFont(font_name, 0.9 * size)
        canvas.drawString(left, top + 0.8 * size, character)
    canvas.setFont("Helvetica", 0.5 * size)
    canvas.drawString(left + 1.3 * size, top + 0.8 * size, f"U+{ord(character):04X}")


def _render_punctuation(canvas: Canvas, character: str, left: float, top: float, size: float) -> None:
    path = canvas.beginPath()
    for contour in trace_glyph(rasterize_curves(PUNCTUATION_CURVES[character], 0.06)):
        start, *points = contour.points * size + complex(left, top)  # the control polygon suffices
        path.moveTo(start.real, start.imag)
        for point in points:
            path.lineTo(point.real, point.imag)
    canvas.drawPath(path, stroke=0, fill=1)


def _render_skeleton(canvas: Canvas, skeleton: Pixels, left: float, top: float, size: float) -> None:
    strokes, path = Strokes.from_glyph(skeleton), canvas.beginPath()
    for polyline in np.split(strokes.points[:, :2] * size + (left, top), strokes.split_indices):
        path.moveTo(*polyline[0].tolist())
        for point in polyline[::-1].tolist():
            path.lineTo(*point)
    canvas.setLineWidth(size / 22)
    canvas.setLineJoin(1)
    canvas.setLineCap(1)
    canvas.drawPath(path)
