"""Renders glyphs as an image grid, with a label beside each row."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from fontbench.files import write_bytes
from fontbench.glyphs.store import Pixels

MARGIN, GAP, FONT_SIZE = 12, 10, 14
LABEL_COLOUR, RULE_COLOUR = "#555555", "#d0d0d0"


@dataclass(frozen=True)
class Label:
    text: str
    width: int


GridCell = Pixels | Label | None  # None is an empty cell of a glyph's size
type Blocks = Sequence[Sequence[Sequence[GridCell]]]  # of rows of cells, with a rule between blocks


@dataclass(frozen=True)
class GridLayout:
    """Coordinates are pixels from the top left."""

    width: int
    height: int
    glyphs: list[tuple[int, int, Pixels]]  # left, top, image
    labels: list[tuple[int, int, str]]  # right, middle, text
    rules: list[int]  # y


def _escape_non_ascii(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()  # Pillow's default font covers little else


def measure_label_width(texts: Iterable[str]) -> int:
    """The width in pixels that fits the longest of `texts`."""
    font = ImageFont.load_default(FONT_SIZE)
    return GAP + round(max((font.getlength(_escape_non_ascii(text)) for text in texts), default=0))


def compute_grid_layout(blocks: Blocks, size: int) -> GridLayout:
    glyphs, labels, rules, width, top = [], [], [], 0, MARGIN
    for block_index, block in enumerate(blocks):
        if block_index:
            rules.append(top + GAP // 2)
            top += GAP
        for row in block:
            left = MARGIN
            for cell in row:
                if isinstance(cell, Label):
                    labels.append((left + cell.width - GAP, top + size // 2, _escape_non_ascii(cell.text)))
                elif cell is not None:
                    glyphs.append((left, top, cell))
                left += cell.width if isinstance(cell, Label) else size
            width, top = max(width, left), top + size
    return GridLayout(width + MARGIN, top + MARGIN, glyphs, labels, rules)


def render_grid(blocks: Blocks, size: int) -> Image.Image:
    layout = compute_grid_layout(blocks, size)
    image = Image.new("RGB", (layout.width, layout.height), "white")
    drawer, font = ImageDraw.Draw(image), ImageFont.load_default(FONT_SIZE)
    for y in layout.rules:
        drawer.line((MARGIN, y, layout.width - MARGIN, y), RULE_COLOUR)
    for left, top, glyph in layout.glyphs:
        image.paste(Image.fromarray(glyph), (left, top))
    for right, middle, text in layout.labels:
        drawer.text((right, middle), text, LABEL_COLOUR, font, "rm")
    return image


def encode_png(image: Image.Image | Pixels) -> bytes:
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(encoded := BytesIO(), "PNG")
    return encoded.getvalue()


def encode_data_uri(png: bytes) -> str:
    """A `data:` URI, for a self-contained page."""
    return f"data:image/png;base64,{b64encode(png).decode()}"


def write_png(path: Path, image: Image.Image) -> None:
    write_bytes(path, encode_png(image))
