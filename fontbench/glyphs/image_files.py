"""Reads glyph image files of any common mode, size and naming scheme."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence

from fontbench.errors import UserError, get_first_line
from fontbench.glyphs.names import parse_character_name
from fontbench.glyphs.store import Pixels

FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".bmp": "BMP",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}
MAX_PIXELS = 64_000_000
MAX_JPEG_PIXELS = 256_000_000  # before downscaling; a progressive JPEG is buffered at its full size
BACKGROUNDS = ("white", "black")
RESIZE_RULE = "bicubic with antialiasing, centred on a white square"

# Pillow refuses to open an image of twice its limit, before a JPEG can be downscaled.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_JPEG_PIXELS // 2)


@dataclass(frozen=True)
class GlyphImage:
    pixels: Pixels
    original_size: tuple[int, int]


def list_visible_entries(directory: Path) -> list[Path]:
    """A directory's entries, without those that operating systems and archivers leave behind."""
    return sorted(path for path in directory.iterdir() if not path.name.startswith((".", "__MACOSX")))


def find_glyph_files(directory: Path) -> dict[str, list[Path]]:
    """The images in a directory that are named after a character. Anything else is ignored."""
    files: dict[str, list[Path]] = {}
    for path in list_visible_entries(directory):
        if path.suffix.lower() in FORMATS and (character := parse_character_name(path.stem)):
            files.setdefault(character, []).append(path)
    return files


def read_glyph(paths: list[Path], size: int, background: str | None) -> GlyphImage:
    """The glyph in the files that are named after one character, which must agree."""
    first, *others = (_read_glyph_file(path, size, background) for path in paths)
    for path, other in zip(paths[1:], others, strict=True):
        if not np.array_equal(first.pixels, other.pixels):
            raise UserError(f"{paths[0]} and {path.name} are different images of one character; remove one")
    return first


def read_pages(
    path: Path, background: str | None = None, target_size: int | None = None
) -> Iterator[Image.Image]:
    """A file's pages, upright and on white. A JPEG far larger than `target_size` is downscaled."""
    try:
        with warnings.catch_warnings(action="ignore"):
            file = Image.open(path, formats=list(FORMATS.values()))
        with file:
            if target_size:
                scale = 0.75 * target_size / max(file.size)
                file.draft(None, (math.ceil(file.width * scale), math.ceil(file.height * scale)))
            for page in ImageSequence.Iterator(file) if file.format == "TIFF" else [file]:
                if page.width * page.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                with warnings.catch_warnings(action="ignore"):
                    image = flatten_onto_white(ImageOps.exif_transpose(page), background)
                yield image
    except Image.DecompressionBombError:
        raise UserError(f"{path} has more than {MAX_PIXELS:,} pixels, the limit; scale it down") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise UserError(f"{path} is not a readable image ({get_first_line(error)}); replace it") from None


def _read_glyph_file(path: Path, size: int, background: str | None) -> GlyphImage:
    grey = next(read_pages(path, background)).convert("L")
    return GlyphImage(fit_to_square(grey, size), grey.size)


def fit_to_square(grey: Image.Image, size: int) -> Pixels:
    """By `RESIZE_RULE`."""
    return np.asarray(ImageOps.pad(grey, (size, size), Image.Resampling.BICUBIC, 255))


def flatten_onto_white(image: Image.Image, background: str | None) -> Image.Image:
    if image.mode == "F":
        raise ValueError("floating-point pixels have no fixed range")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits instead of scaling them
        image = Image.fromarray(np.round(np.asarray(image).clip(0, 65535) / 257).astype(np.uint8))
    if image.has_transparency_data:
        rgba = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, background or "white"), rgba)
        if background is None and image.convert("L").getextrema() == (
            255,
            255,
        ):  # white ink on a transparent background
            alpha = rgba.getchannel("A")
            image = image if alpha.getextrema() == (255, 255) else ImageOps.invert(alpha)
    opaque = image.convert("L" if image.mode in ("1", "L") else "RGB")
    return ImageOps.invert(opaque) if background == "black" else opaque


def measure_dark_border_fraction(image: NDArray[Any], threshold: float) -> float:
    """The fraction of border pixels below `threshold`. It is high for a white glyph on black."""
    return float((np.r_[image[0], image[-1], image[:, 0], image[:, -1]] < threshold).mean())


def refuse_white_on_black(glyphs: Iterable[Pixels], source: Path | str, option: str) -> None:
    """Inverted glyphs could be a convention or a broken model, so the user says which."""
    is_inverted = [measure_dark_border_fraction(glyph, 32) > 0.5 and glyph.max() > 160 for glyph in glyphs]
    if sum(is_inverted) > len(is_inverted) / 2:
        raise UserError(
            f"the glyphs in {source} look white on black; add {option}=black to invert them, "
            f"or {option}=white to take them as they are"
        )
