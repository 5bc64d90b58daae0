"""Collects glyphs from a file or a directory of glyph images and filled template pages."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np
import pypdfium2
import resvg_py
from PIL import Image

from fontbench.errors import UserError, format_truncated_list, get_first_line
from fontbench.glyphs.image_files import FORMATS, flatten_onto_white, list_visible_entries, read_pages
from fontbench.glyphs.names import parse_character_name
from fontbench.glyphs.store import Pixels
from fontbench.runtime.progress import track_progress
from fontbench_designer.input.cleaning import GLYPH_SIZE, clean_glyph
from fontbench_designer.input.template_reader import read_template_page

log = logging.getLogger(__name__)
IMAGE_SUFFIXES = (*FORMATS, ".pdf", ".svg")
UNSUPPORTED_SUFFIXES = (".heic", ".heif", ".avif", ".gif", ".psd", ".ai", ".eps", ".dng")
PAGE_RESOLUTION = 3500  # pixels along the longer side: 300 dpi
MAX_GLYPH_COUNT = 4000
MAX_SVG_BYTES = 8 * 2**20


@dataclass
class GlyphImages:
    """Cleaned glyphs, by character."""

    from_pages: dict[str, Pixels] = field(default_factory=dict)
    from_files: dict[str, Pixels] = field(default_factory=dict)
    file_names: dict[str, str] = field(default_factory=dict)  # of `from_files`
    skipped: list[str] = field(default_factory=list)  # each is a file or page, with the cause

    @property
    def glyphs(self) -> dict[str, Pixels]:
        """A single glyph's image takes precedence over a template page, so that one glyph can be replaced."""
        return self.from_pages | self.from_files

    def add_file(self, file: Path) -> None:
        if file.suffix.lower() in UNSUPPORTED_SUFFIXES:
            self.skipped.append(f"{file.name} (unsupported format; save it as PNG or JPEG)")
            return
        if file.suffix.lower() not in IMAGE_SUFFIXES or not file.is_file():
            self.skipped.append(f"{file.name} (not an image)")
            return
        character = parse_character_name(file.stem)
        for page_index, image in enumerate(self._decode_or_skip(file)):
            # The name of a scan, such as 1.pdf, does not apply to its later pages.
            if cause := self._add_image(image, file, None if page_index else character):
                page = f", page {page_index + 1}" if page_index else ""
                self.skipped.append(f"{file.name}{page} ({cause})")
            if len(self.from_pages) + len(self.from_files) > MAX_GLYPH_COUNT:
                raise UserError(f"{file} exceeds the limit of {MAX_GLYPH_COUNT:,} glyphs")

    def _decode_or_skip(self, file: Path) -> Iterator[Image.Image]:
        try:
            yield from _decode_images(file)
        except UserError as error:
            self.skipped.append(f"{file.name} ({str(error).removeprefix(f'{file} ').removeprefix('is ')})")

    def _add_image(self, image: Image.Image, file: Path, character: str | None) -> str | None:
        """Returns the cause if `image` is skipped."""
        if (glyphs := read_template_page(image, file)) is not None:
            if duplicates := [character for character in glyphs if character in self.from_pages]:
                log.warning("%s replaces an earlier page's %s", file, format_truncated_list(duplicates))
            self.from_pages |= glyphs
            return None if glyphs else "every box is empty; write with a dark pen"
        if (glyph := clean_glyph(image, character)).min() >= 128:
            return "blank"
        if character is None or character.isspace():
            return "not named after one character, as 永.png is, and not a template page"
        first_name = self.file_names.setdefault(character, file.name)
        if not np.array_equal(self.from_files.setdefault(character, glyph), glyph):
            raise UserError(f"{file} and {first_name} are different images of {character}; remove one")
        return None


def read_glyph_images(path: Path) -> GlyphImages:
    """Skips any file or page that holds no glyph, and names all of them in one warning."""
    files, images = list_visible_entries(path) if path.is_dir() else [path], GlyphImages()
    with track_progress("Reading references (files)", len(files)) as advance:
        for file in files:
            images.add_file(file)
            advance(1)
    skipped = format_truncated_list(images.skipped, 50)
    if not images.glyphs:
        remedy = (
            f"skipped {skipped}" if skipped else "give images named like 永.png, template pages or a font"
        )
        raise UserError(f"{path} holds no glyphs; {remedy}")
    if skipped:
        log.warning("skipped %s", skipped)
    return images


def _decode_images(file: Path) -> Iterator[Image.Image]:
    match file.suffix.lower():
        case ".svg":
            yield _rasterize_svg(file)
        case ".pdf":
            yield from _rasterize_pdf(file)
        case _:
            yield from read_pages(file, None, PAGE_RESOLUTION)


def _rasterize_svg(file: Path) -> Image.Image:
    if file.stat().st_size > MAX_SVG_BYTES:
        raise UserError(f"{file} is larger than {MAX_SVG_BYTES >> 20} MB, the limit; save it as PNG")
    try:
        png = resvg_py.svg_to_bytes(
            svg_path=str(file), width=GLYPH_SIZE, height=GLYPH_SIZE, dpi=96, skip_system_fonts=True
        )
    except ValueError as error:
        raise UserError(f"{file} is not a readable SVG: {get_first_line(error)}") from None
    return flatten_onto_white(Image.open(BytesIO(png)), None)


def _rasterize_pdf(file: Path) -> Iterator[Image.Image]:
    try:
        with pypdfium2.PdfDocument(file) as document:
            for page in document:
                yield page.render(PAGE_RESOLUTION / max(page.get_size())).to_pil().copy()
    except pypdfium2.PdfiumError:
        raise UserError(f"{file} is not a readable PDF; scan the page again, or save it as PNG") from None
