"""One face of one font file: its names, its character map and its outlines."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from io import BytesIO
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import uharfbuzz as harfbuzz
from fontTools.fontBuilder import FontBuilder
from fontTools.ttLib import TTFont
from PIL import ImageFont

from fontbench.errors import UserError, get_first_line

SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2")
MAX_BYTES = 512 * 2**20
_OUTLINE_TABLES = (
    "head",
    "maxp",
    "hhea",
    "hmtx",
    "glyf",
    "loca",
    "CFF ",
    "CFF2",
    "fvar",
    "avar",
    "gvar",
    "HVAR",
)
_SUBSET_TABLES = (*_OUTLINE_TABLES, "name", "OS/2", "post", "fpgm", "prep", "cvt ", "gasp")
_LICENCE_NAME_IDS = {13, 14}

# fontTools warns of harmless irregularities, such as padding and old timestamps, in most real fonts.
logging.getLogger("fontTools").setLevel(logging.ERROR)


@dataclass(frozen=True)
class FontSource:
    path: Path
    index: int = 0  # within a collection
    location: tuple[float, ...] = ()  # a value for each axis of a variable font


@dataclass(frozen=True)
class Outline:
    shape: bytes  # equal for equal outlines in any font format; empty without contours
    advance: float  # this and the centre are in ems
    centre: tuple[float, float]


@contextmanager
def translate_font_errors(path: Path) -> Iterator[None]:
    """Reports any exception, since font libraries raise many types on damaged data, with `path`."""
    try:
        yield
    except UserError, MemoryError:
        raise
    except Exception as error:
        raise UserError(
            f"{path} is not a readable font ({get_first_line(error)}); replace or remove it"
        ) from error


# Each takes a segment's coordinates, and the list that collects them.
_POINT_PEN = harfbuzz.DrawFuncs()
_POINT_PEN.set_move_to_func(lambda x, y, points: points.extend((x, y)))
_POINT_PEN.set_line_to_func(lambda x, y, points: points.extend((x, y)))
_POINT_PEN.set_quadratic_to_func(lambda a, b, x, y, points: points.extend((a, b, x, y)))
_POINT_PEN.set_cubic_to_func(lambda a, b, c, d, x, y, points: points.extend((a, b, c, d, x, y)))


class FontFile:
    """Use it inside `translate_font_errors`: tables are parsed when they are first needed."""

    def __init__(self, source: FontSource) -> None:
        if source.path.stat().st_size > MAX_BYTES:
            raise UserError(f"{source.path} is larger than {MAX_BYTES >> 20} MB, the limit for a font file")
        self.source = source
        with source.path.open("rb") as file:
            self._data = mmap(
                file.fileno(), 0, access=ACCESS_READ
            )  # listing a directory reads only the names
        self.tables = TTFont(self._data, fontNumber=source.index, lazy=True)
        reader = self.tables.reader
        if reader.flavor is None and any(
            table.offset + table.length > len(self._data) for table in reader.tables.values()
        ):
            raise ValueError("the file is truncated")

    @property
    def face_count(self) -> int:
        return getattr(self.tables.reader, "numFonts", 1)

    @property
    def family(self) -> str:
        return self.tables["name"].getBestFamilyName() or "" if "name" in self.tables else ""

    @property
    def style(self) -> str:
        name = self.tables["name"].getBestSubFamilyName() if "name" in self.tables else ""
        return f"{name} {self.tables['OS/2'].usWeightClass if 'OS/2' in self.tables else ''}"

    def get_instances(self) -> dict[str, tuple[float, ...]]:
        """The named instances of a variable font, with their locations."""
        if "fvar" not in self.tables:
            return {}
        variations, names = self.tables["fvar"], self.tables["name"]
        return {
            names.getDebugName(instance.subfamilyNameID) or str(index): tuple(
                instance.coordinates[axis.axisTag] for axis in variations.axes
            )
            for index, instance in enumerate(variations.instances)
        }

    @cached_property
    def glyph_ids(self) -> dict[str, int]:
        font = _build_harfbuzz_font(_read_tables(self.tables, ("maxp", "cmap")))
        return {chr(point): font.get_nominal_glyph(point) or 0 for point in font.face.unicodes}

    def get_outline(self, glyph_id: int) -> Outline:
        font, coordinates = self._outlines, list[float]()
        font.draw_glyph(glyph_id, _POINT_PEN, coordinates)
        if not coordinates:
            return Outline(b"", 0, (0, 0))
        em, units = font.face.upem, np.fromiter(coordinates, np.float64, len(coordinates))
        # Sorted and without repeats, the points no longer depend on where each contour starts.
        points = np.rint(units * (16384 / em)).astype(np.int64)
        ordered = np.sort(points[0::2] << 32 | points[1::2] & 0xFFFFFFFF)
        shape = ordered[np.append(True, ordered[1:] != ordered[:-1])].astype("<i8").tobytes()
        xs, ys = units[0::2], units[1::2]
        centre = (xs.min() + xs.max()) / 2 / em, (ys.min() + ys.max()) / 2 / em
        return Outline(shape, font.get_glyph_h_advance(glyph_id) / em, centre)

    def build_subset(self, characters: Iterable[str]) -> bytes:
        """An OpenType file with the outlines and hints of `characters` and `.notdef`."""
        options = harfbuzz.SubsetInput()
        glyph_ids = {ord(c): self.glyph_ids[c] for c in characters if c in self.glyph_ids}
        options.unicode_set.update(set(glyph_ids))
        options.name_id_set.update(_LICENCE_NAME_IDS)
        options.name_lang_id_set.clear()
        options.name_lang_id_set.invert()  # some copyright notices have no English record
        options.flags = harfbuzz.SubsetFlags.NOTDEF_OUTLINE | harfbuzz.SubsetFlags.NAME_LEGACY
        tables = _read_tables(self._decompressed_tables, _SUBSET_TABLES)
        tables["cmap"] = _compile_cmap(glyph_ids)  # HarfBuzz drops a cmap with unusual subtables
        return bytes(harfbuzz.subset(_build_harfbuzz_font(tables).face, options).blob.data)

    def load_at_size(self, pixels_per_em: float, sample: str) -> ImageFont.FreeTypeFont:
        """The font for Pillow, verified on the character `sample`."""
        try:
            return self._load_pillow_font(self._data[:], self.source.index, pixels_per_em, sample)
        except OSError:  # a faulty hinting program stops FreeType, though the outlines are valid
            unhinted = TTFont(BytesIO(self._data[:]), fontNumber=self.source.index, recalcBBoxes=False)
            for tag in {"fpgm", "prep", "cvt "} & set(unhinted.keys()):
                del unhinted[tag]
            unhinted.flavor = None
            unhinted.save(data := BytesIO())
            return self._load_pillow_font(data.getvalue(), 0, pixels_per_em, sample)

    def _load_pillow_font(self, data: bytes, index: int, size: float, sample: str) -> ImageFont.FreeTypeFont:
        # The basic layout is in every build of Pillow, and applies no locale's substitutions.
        font = ImageFont.truetype(BytesIO(data), size, index, layout_engine=ImageFont.Layout.BASIC)
        if self.source.location:
            font.set_variation_by_axes(list(self.source.location))
        font.getbbox(sample)
        return font

    @cached_property
    def _outlines(self) -> harfbuzz.Font:
        # HarfBuzz walks outlines several times faster than fontTools, but cannot decompress web fonts.
        font = _build_harfbuzz_font(_read_tables(self._decompressed_tables, _OUTLINE_TABLES))
        if self.source.location:
            font.set_var_coords_design(list(self.source.location))
        return font

    @cached_property
    def _decompressed_tables(self) -> TTFont:
        """fontTools decodes a WOFF2's outlines more slowly than they render. OpenType Sanitizer is fast.

        It lacks wheels for some platforms, and rejects fonts over faults that do not matter here.
        """
        if self.tables.flavor == "woff2" and not self.source.location and find_spec("ots"):
            import ots

            with TemporaryDirectory() as temporary_directory:
                sfnt_path = Path(temporary_directory, "font")
                if ots.sanitize(self.source.path.absolute(), sfnt_path, capture_output=True).returncode == 0:
                    return TTFont(BytesIO(sfnt_path.read_bytes()), lazy=True)
        return self.tables


def _read_tables(font: TTFont, tags: tuple[str, ...]) -> dict[str, bytes]:
    return {tag: font.reader[tag] for tag in tags if tag in font.reader}


def _compile_cmap(glyph_ids: dict[int, int]) -> bytes:
    builder = FontBuilder(unitsPerEm=1000)
    builder.setupGlyphOrder([str(index) for index in range(max(glyph_ids.values(), default=0) + 1)])
    builder.setupCharacterMap({point: str(index) for point, index in glyph_ids.items()})
    return builder.font["cmap"].compile(builder.font)


def _build_harfbuzz_font(tables: dict[str, bytes]) -> harfbuzz.Font:
    return harfbuzz.Font(harfbuzz.Face.create_for_tables(lambda _, tag, __: tables.get(tag, b""), None))
