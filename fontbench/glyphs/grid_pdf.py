"""Writes glyph grids as the pages of a PDF that stores each distinct glyph once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from reportlab import rl_config
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from fontbench.files import open_atomic
from fontbench.glyphs.grid import FONT_SIZE, LABEL_COLOUR, MARGIN, RULE_COLOUR, GridLayout

PAGE_WIDTH = 595  # of A4, in points


@contextmanager
def _use_binary_streams() -> Iterator[None]:
    """ReportLab's default, ASCII85, is encoded in pure Python and adds a quarter to the file size."""
    previous, rl_config.useA85 = rl_config.useA85, 0
    try:
        yield
    finally:
        rl_config.useA85 = previous


def write_grid_pdf(path: Path, pages: Iterable[GridLayout]) -> None:
    image_names: dict[bytes, str] = {}
    with open_atomic(path) as file, _use_binary_streams():
        canvas = Canvas(file)
        for page in pages:
            scale = PAGE_WIDTH / page.width
            canvas.setPageSize((PAGE_WIDTH, scale * page.height))
            canvas.transform(scale, 0, 0, scale, 0, scale * page.height)  # the origin is at the top left
            _draw_glyphs(canvas, page, image_names)
            canvas.setStrokeColor(RULE_COLOUR)
            canvas.lines([(MARGIN, -y, page.width - MARGIN, -y) for y in page.rules])
            canvas.setFillColor(LABEL_COLOUR)
            canvas.setFont("Helvetica", FONT_SIZE)
            for right, middle, text in page.labels:
                canvas.drawRightString(right, -middle - FONT_SIZE / 3, text)
            canvas.showPage()
        canvas.save()


def _draw_glyphs(canvas: Canvas, page: GridLayout, image_names: dict[bytes, str]) -> None:
    for left, top, glyph in page.glyphs:
        height, width = glyph.shape
        if (key := glyph.tobytes()) in image_names:  # `drawImage` would decode and hash it again
            canvas.addLiteral(f"q {width} 0 0 {height} {left} {-top - height} cm")
            canvas.doForm(image_names[key])
            canvas.addLiteral("Q")
        else:
            returned = {"name": ""}
            canvas.drawImage(ImageReader(Image.fromarray(glyph)), left, -top - height, extraReturn=returned)
            image_names[key] = returned["name"]
