"""Renders a face, which may be spread over the slices of a web font."""

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fontbench.glyphs.store import Pixels, face_digest
from fontbench_datasets.fonts.font_file import FontFile, FontSource, Outline, translate_font_errors

EM = 0.88  # of the canvas
MIN_RASTER_SIZE = (
    256  # Pillow always hints; rasterised this large and downscaled, hinting barely moves a stroke
)


@dataclass(frozen=True)
class RenderedGlyph:
    character: str
    pixels: Pixels
    shape: bytes


class FaceRenderer:
    """Sorts `characters` into those with an outline, `blank`, `notdef` and `missing`."""

    def __init__(self, sources: Sequence[FontSource], characters: str) -> None:
        self.outlines: dict[str, Outline] = {}
        self.blank: set[str] = set()
        self.notdef: set[str] = set()
        self.missing = set(characters)
        self._files: list[tuple[FontFile, list[str]]] = []
        for source in sources:
            with translate_font_errors(source.path):
                self._add_file(FontFile(source))

    def _add_file(self, file: FontFile) -> None:
        mapped = sorted(self.missing & file.glyph_ids.keys())
        if not mapped:
            return
        self.missing.difference_update(mapped)
        notdef = file.get_outline(0).shape
        for character in mapped:
            outline = file.get_outline(file.glyph_ids[character])
            if not outline.shape:
                self.blank.add(character)
            elif outline.shape == notdef:
                self.notdef.add(character)
            else:
                self.outlines[character] = outline
        if outlined := [character for character in mapped if character in self.outlines]:
            self._files.append((file, outlined))

    @property
    def shift(self) -> tuple[float, float]:
        """How far the median glyph's centre lies right of the middle of its advance, and up, in ems."""
        offsets = [
            (outline.centre[0] - outline.advance / 2, outline.centre[1]) for outline in self.outlines.values()
        ]
        right, up = np.median(offsets, axis=0)
        return float(right), float(up)

    @property
    def outline_digest(self) -> str:
        """A hash of every outline and advance, which is equal in any font format and in any subset."""
        return face_digest({c: o.shape + struct.pack("<d", o.advance) for c, o in self.outlines.items()})

    def build_subsets(self) -> list[bytes]:
        """A font for each file that supplies an outline. Together they render the same glyphs."""
        subsets = []
        for file, characters in self._files:
            with translate_font_errors(file.source.path):
                subsets.append(file.build_subset(characters))
        return subsets

    def render_glyphs(self, size: int) -> Iterator[RenderedGlyph]:
        """Every glyph with ink. One shift centres the face's median glyph, so relative positions are kept."""
        if not self.outlines:
            return
        scale = math.ceil(MIN_RASTER_SIZE / size)
        raster_size, em = size * scale, size * scale * EM
        right, up = self.shift
        for file, characters in self._files:
            with translate_font_errors(file.source.path):
                font = file.load_at_size(em, characters[0])
                for character in characters:
                    outline = self.outlines[character]
                    origin = (
                        round(raster_size / 2 - (outline.advance / 2 + right) * em),
                        round(raster_size / 2 + up * em),
                    )
                    pixels = np.asarray(_rasterize(font, character, raster_size, origin).reduce(scale))
                    if pixels.min() == 255:  # contours that enclose nothing
                        self.blank.add(character)
                    else:
                        yield RenderedGlyph(character, pixels, outline.shape)


def _rasterize(
    font: ImageFont.FreeTypeFont, character: str, raster_size: int, origin: tuple[int, int]
) -> Image.Image:
    canvas = Image.new("L", (raster_size, raster_size), 255)
    ImageDraw.Draw(canvas).text(origin, character, fill=0, font=font, anchor="ls")
    return canvas
