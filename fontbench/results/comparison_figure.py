"""The qualitative comparison of a paper: content, references, a row per method, and the ground truth.

Lengths are in points. Each is a multiple of 3, so that a PNG's glyphs fall on whole pixels.
"""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from io import BytesIO
from math import ceil
from pathlib import Path
from threading import Lock

import numpy as np
import pypdfium2
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from fontbench.errors import UserError
from fontbench.glyphs.store import Pixels
from fontbench.protocol.benchmark import Task
from fontbench.results.glyph_archive import read_result_glyphs
from fontbench.results.ground_truth import GroundTruthArchive

type GlyphKey = tuple[Task, int]  # a task, and an index into its characters

TEXT_WIDTH = 495  # 6.875 inches
CELL, GAP, CAPTION_HEIGHT, MAX_LABEL_WIDTH = 24, 6, 12, 87
FONT_SIZE, LINE_HEIGHT, MAX_LABEL_LINES, MAX_LINE_LENGTH = 6.5, 7.5, 3, 60
PNG_CELL_PIXELS = 128
MAX_HEIGHT = 7200  # 100 inches
_PDFIUM_LOCK = Lock()  # PDFium is not thread-safe, and the app renders in threads


@dataclass(frozen=True)
class Panel:
    """Some characters of one font."""

    font: str
    characters: str
    references: Pixels
    content: Pixels
    truth: Pixels
    rows: list[tuple[str, Pixels]]  # each method's label and glyphs


def build_panel(
    ground_truth: GroundTruthArchive, directories: Mapping[str, Path], keys: Sequence[GlyphKey]
) -> Panel:
    """`directories` has the result of each label. All `keys` are of one font."""
    tasks = list(dict.fromkeys(task for task, _ in keys))

    def select(read: Callable[[Task], Pixels]) -> Pixels:
        glyphs = {task: read(task) for task in tasks}
        return np.stack([glyphs[task][index] for task, index in keys])

    return Panel(
        font=tasks[0].face,
        characters="".join(task.characters[index] for task, index in keys),
        references=ground_truth.read_references(tasks[0].face),
        content=select(ground_truth.read_content),
        truth=select(ground_truth.read_truth),
        rows=[(label, select(partial(read_result_glyphs, path))) for label, path in directories.items()],
    )


def render_figure(panels: Sequence[Panel], file_format: str) -> bytes:
    """A "pdf" or "png" of at most TEXT_WIDTH. All panels have the same rows; those that do not fit wrap."""
    pdf = _render_pdf(panels)
    if file_format == "pdf":
        return pdf
    with _PDFIUM_LOCK, pypdfium2.PdfDocument(pdf) as document:
        image = document[0].render(PNG_CELL_PIXELS / CELL, grayscale=True).to_pil().copy()
    image.save(png := BytesIO(), "PNG", dpi=(72 * PNG_CELL_PIXELS / CELL,) * 2)
    return png.getvalue()


@dataclass(frozen=True)
class _Segment:
    """The part of a panel that is in one band of the figure."""

    font: str
    left: int
    rows: list[Pixels]

    @property
    def width(self) -> int:
        return len(self.rows[0]) * CELL


def _arrange_bands(panels: Sequence[Panel], margin: int) -> list[list[_Segment]]:
    capacity = (TEXT_WIDTH - margin) // CELL
    bands: list[list[_Segment]] = []
    left = TEXT_WIDTH
    for panel in panels:
        references = panel.references[: len(panel.characters)]
        rows = [panel.content, references, *(pixels for _, pixels in panel.rows), panel.truth]
        for start in range(0, len(panel.characters), capacity):
            segment = _Segment(panel.font, left, [row[start : start + capacity] for row in rows])
            if left + segment.width > TEXT_WIDTH:
                bands.append([])
                segment = replace(segment, left=margin)
            bands[-1].append(segment)
            left = segment.left + segment.width + GAP
    return bands


def _render_pdf(panels: Sequence[Panel]) -> bytes:
    labels = ["Content", "References", *(label for label, _ in panels[0].rows), "Ground truth"]
    label_lines = [_wrap_text(label, MAX_LABEL_WIDTH, MAX_LABEL_LINES) for label in labels]
    margin = 3 * ceil(max(_measure_text(line) for lines in label_lines for line in lines) / 3) + GAP
    bands = _arrange_bands(panels, margin)
    # From a band's top. A rule with a gap sets the methods apart from the inputs and from the ground truth.
    offsets = [
        CAPTION_HEIGHT + index * CELL + GAP * ((index > 1) + (index == len(labels) - 1))
        for index in range(len(labels))
    ]
    band_height = offsets[-1] + CELL + GAP
    width, height = max(band[-1].left + band[-1].width for band in bands), len(bands) * band_height - GAP
    if height > MAX_HEIGHT:
        raise UserError(
            f"the figure would be {height / 72:.0f} inches tall, and the limit is {MAX_HEIGHT // 72}; "
            "select fewer methods, fonts or characters"
        )

    font_name = _load_font().fontName
    canvas = Canvas(pdf := BytesIO(), (width, height), invariant=True, initialFontName=font_name)
    canvas.setFont(font_name, FONT_SIZE)
    canvas.setLineWidth(0.4)
    for band_index, band in enumerate(bands):
        top = height - band_index * band_height
        for lines, offset in zip(label_lines, offsets, strict=True):
            baseline = top - offset - CELL / 2 + (len(lines) - 1) * LINE_HEIGHT / 2 - FONT_SIZE / 3
            for line_index, line in enumerate(lines):
                canvas.drawString(0, baseline - line_index * LINE_HEIGHT, line)
        for segment in band:
            (caption,) = _wrap_text(segment.font, segment.width, 1)
            canvas.drawCentredString(segment.left + segment.width / 2, top - LINE_HEIGHT, caption)
            for row, offset in zip(segment.rows, offsets, strict=True):
                if len(row):  # there may be fewer references than characters
                    strip = ImageReader(Image.fromarray(np.hstack(list(row))))
                    canvas.drawImage(strip, segment.left, top - offset - CELL, len(row) * CELL, CELL)
        for offset in (offsets[2], offsets[-1]):
            canvas.line(0, top - offset + GAP / 2, band[-1].left + band[-1].width, top - offset + GAP / 2)
    canvas.save()
    return pdf.getvalue()


@cache
def _load_font() -> TTFont:
    """ReportLab's own TrueType font, which it embeds: publishers refuse a PDF that relies on Helvetica."""
    registerFont(font := TTFont("Vera", "Vera.ttf"))
    return font


def _measure_text(text: str) -> float:
    return _load_font().stringWidth(text, FONT_SIZE)


def _wrap_text(text: str, width: float, max_line_count: int) -> list[str]:
    """A character that the font lacks is escaped. What does not fit is replaced by an ellipsis."""
    glyphs = _load_font().face.charToGlyph
    text = "".join(c if ord(c) in glyphs else ascii(c)[1:-1] for c in text)
    for length in range(min(len(text), MAX_LINE_LENGTH), 1, -1):
        lines = textwrap.wrap(text, length, break_on_hyphens=False)
        if len(lines) > max_line_count:
            lines[max_line_count - 1 :] = [" ".join(lines[max_line_count - 1 :])[: length - 1] + "…"]
        if all(_measure_text(line) <= width for line in lines):
            return lines or [""]
    return [text[:1]]
