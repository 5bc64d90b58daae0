"""Turns the images that callers have (PIL, NumPy or torch, of any type and size) into 8-bit glyphs."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fontbench.config.checks import check_choice
from fontbench.errors import UserError
from fontbench.glyphs.image_files import (
    BACKGROUNDS,
    find_glyph_files,
    fit_to_square,
    flatten_onto_white,
    read_pages,
    refuse_white_on_black,
)
from fontbench.glyphs.store import Pixels

if TYPE_CHECKING:
    from torch import Tensor

type ImageLike = Image.Image | NDArray[Any] | Tensor | str | Path
type Images = ImageLike | Sequence[ImageLike] | Mapping[str, ImageLike]

CHANNEL_COUNTS = (1, 3, 4)
# The values of black and white that arrays commonly have. The first range that holds all values is taken.
VALUE_RANGES = ((0, 1), (-1, 1), (0, 255))
OVERSHOOT = 0.25  # of a range; a network's unclamped output is clipped


@dataclass(frozen=True)
class GlyphImages:
    images: list[Image.Image]  # on white
    characters: str | None  # None if they came without labels

    def to_pixels(self, size: int) -> Pixels:
        return np.stack([fit_to_square(image, size) for image in self.images])


def is_single_image(images: Images) -> bool:
    """False for an array of shape [3 or 4, height, width], which may as well be a batch."""
    if isinstance(images, str | Path):
        return not Path(images).expanduser().is_dir()
    shape: tuple[int, ...] = getattr(images, "shape", ())
    return isinstance(images, Image.Image) or len(shape) == 2 or (len(shape) == 3 and shape[-1] <= 4)


def read_images(images: Images, name: str, background: str | None, *, is_single: bool = False) -> GlyphImages:
    """`name` is the parameter, for error messages. `is_single` reads a 3-D array as one image's channels."""
    check_choice("background", background, BACKGROUNDS)
    items: list[Any]
    characters = None
    if is_single_image(images) or (is_single and len(getattr(images, "shape", ())) == 3):
        items = [images]
    elif isinstance(images, str | Path | Mapping):
        labelled = images if isinstance(images, Mapping) else _list_files(Path(images).expanduser())
        characters, items = _join_characters(labelled, name), list(labelled.values())
    elif isinstance(images, Iterable):
        items = list(images)
    else:
        raise UserError(f"{name} is a {type(images).__name__}; give PIL images, NumPy arrays or tensors")
    if not items:
        raise UserError(f"{name} holds no image" + ", named like 永.png" * isinstance(images, str | Path))
    converted = _convert_items(items, name, background)
    if background is None:
        refuse_white_on_black(map(np.asarray, converted), name, "background")
    return GlyphImages(converted, characters)


def _list_files(directory: Path) -> dict[str, Path]:
    files = find_glyph_files(directory)
    for first, *others in files.values():
        if others:
            raise UserError(f"{first} and {others[0].name} are images of one character; remove one")
    return {character: paths[0] for character, paths in files.items()}


def _join_characters(keys: Iterable[object], name: str) -> str:
    characters = []
    for key in keys:
        if not isinstance(key, str) or len(character := unicodedata.normalize("NFC", key)) != 1:
            raise UserError(f"{name} has the key {key!r}; each key must be one character")
        characters.append(character)
    return "".join(characters)


def _convert_items(items: list[Any], name: str, background: str | None) -> list[Image.Image]:
    arrays = {
        index: _to_array(item, name)
        for index, item in enumerate(items)
        if not isinstance(item, str | Path | Image.Image) or getattr(item, "mode", "") == "F"
    }
    # One range for all arrays of a type, as a faint glyph alone would not show it.
    ranges = {
        dtype: _find_value_range([array for array in arrays.values() if array.dtype == dtype], name)
        for dtype in {array.dtype for array in arrays.values()}
    }
    images = []
    for index, item in enumerate(items):
        if isinstance(item, str | Path):
            images.append(next(read_pages(Path(item).expanduser(), background)))
            continue
        if index in arrays:
            black, white = ranges[arrays[index].dtype]
            scaled = (arrays[index].astype(np.float32) - black) * (255 / (white - black))
            item = Image.fromarray(scaled.clip(0, 255).round().astype(np.uint8))
        images.append(flatten_onto_white(item, background))
    return [image.convert("L") for image in images]


def _to_array(item: Any, name: str) -> NDArray[Any]:
    """[height, width] or [height, width, channels]."""
    if hasattr(item, "detach"):  # a tensor; NumPy has no bfloat16
        item = (item.float() if item.is_floating_point() else item).numpy(force=True)
    array = np.asarray(item)
    shape = array.shape
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    if array.ndim == 3 and array.shape[-1] not in CHANNEL_COUNTS:
        array = np.moveaxis(array, 0, -1)
    if array.ndim == 3 and array.shape[-1] == 1:
        array = array[..., 0]
    is_image = array.ndim == 2 or (array.ndim == 3 and array.shape[-1] in CHANNEL_COUNTS)
    if not is_image or not array.size or array.dtype.kind not in "buif":
        raise UserError(
            f"an image in {name} has shape {shape} and type {array.dtype}; give numbers of shape "
            "[height, width], with 1, 3 or 4 channels first or last if it has any"
        )
    return array


def _find_value_range(arrays: Sequence[NDArray[Any]], name: str) -> tuple[int, int]:
    if not all(np.isfinite(array).all() for array in arrays):
        raise UserError(f"{name} has NaN or infinite pixels")
    low, high = min(float(array.min()) for array in arrays), max(float(array.max()) for array in arrays)
    dtype = arrays[0].dtype
    for black, white in (*VALUE_RANGES, *[(0, 65535)] * (dtype == np.uint16)):
        margin = OVERSHOOT * (white - black) if dtype.kind == "f" else 0
        # Some pixel must be light, or standardised values would pass for black in [0, 255].
        if black - margin <= low and high <= white + margin and (white == 1 or high > white / 8):
            return black, white
    raise UserError(f"{name} has pixels from {low:g} to {high:g}; scale them to [0, 1], [-1, 1] or [0, 255]")
