"""Sizes and positions each drawn glyph on the canvas, so that a line of text is even.

A glyph is scaled uniformly. It takes the writer's median scale, moved toward the sizes that its character
has in printed faces, so 口 stays smaller than 国.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fontbench.glyphs.store import FaceGlyphs, Pixels
from fontbench_datasets.characters.lists import get_characters_by_frequency
from fontbench_datasets.fonts.punctuation import PUNCTUATION_CURVES
from fontbench_datasets.fonts.render import EM
from fontbench_datasets.skeletons.bundled import load_skeleton_faces
from fontbench_designer.font.letterforms import DESCENDER, DOTLESS_LETTERS, LETTERFORMS
from fontbench_designer.font.metrics import BASELINE, is_full_width, is_full_width_letter
from fontbench_designer.font.pen import rasterize_built_in
from fontbench_designer.font.tracing import Contour
from fontbench_designer.font.vertical import is_small_kana

type Box = NDArray[np.float64]  # [[left, top], [right, bottom]], from 0 to 1
# Lengths are fractions of the canvas. A full-width glyph's size is the diagonal of its box.
TYPICAL_SIZE, MAX_EXTENT, MAX_CENTRE_OFFSET = 1.04, EM - 0.03, 0.018
STROKE_RADIUS = 0.02  # how far ink extends beyond a skeleton
SIZE_TOLERANCE, LETTER_TOLERANCE, DESCENDER_TOLERANCE, PUNCTUATION_TOLERANCE = 1.02, 1.06, 1.2, 1.3
BASELINE_TOLERANCE = 0.1  # ink that ends closer than this to the baseline is meant to stand on it
MAX_SAMPLE_COUNT = 200


@dataclass(frozen=True)
class CanvasTransform:
    """Maps `position` in an image to `position * scale + offset` on the canvas. Both run from 0 to 1."""

    scale: float = 1
    offset: tuple[float, float] = (0, 0)

    @classmethod
    def from_anchor(cls, scale: float, anchor: Box, target: Box) -> CanvasTransform:
        """The transform that maps the point `anchor` to the point `target`."""
        x_offset, y_offset = (target - scale * anchor).tolist()
        return cls(scale, (x_offset, y_offset))

    def warp_image(self, image: Pixels) -> Pixels:
        left, top = (round(-value / self.scale * len(image)) for value in self.offset)
        crop_size = round(len(image) / self.scale)
        ink = Image.fromarray(255 - image).crop((left, top, left + crop_size, top + crop_size))
        return 255 - np.asarray(ink.resize(image.shape, Image.Resampling.BILINEAR))

    def warp_contours(self, contours: Sequence[Contour]) -> list[Contour]:
        return [contour.transform(self.scale, self.offset) for contour in contours]


def compute_bounds(glyph: Pixels) -> Box:
    left, top, width, height = cv2.boundingRect((glyph < 128).view(np.uint8))
    return np.array([[left, top], [left + width, top + height]]) / len(glyph)


def _compute_contour_bounds(contours: Sequence[Contour]) -> Box:
    points = np.concatenate([contour.points for contour in contours])
    return np.array([[points.real.min(), points.imag.min()], [points.real.max(), points.imag.max()]])


def _get_size(box: Box) -> float:
    return float(np.hypot(*(box[1] - box[0])))


def _get_height(box: Box) -> float:
    return float(box[1, 1] - box[0, 1])


def _read_skeleton_box(face: FaceGlyphs, character: str) -> Box:
    return compute_bounds(face.read(character)[0]) + np.c_[[-STROKE_RADIUS, STROKE_RADIUS]]


@cache
def _load_printed_faces() -> list[tuple[FaceGlyphs, float, Box]]:
    """A sans-serif and a Kai, whose proportions differ most, each with its median size and centre."""
    sans, *_, kai = load_skeleton_faces()
    faces = []
    for face in (sans, kai):
        boxes = [_read_skeleton_box(face, character) for character in get_characters_by_frequency()[:200:4]]
        faces.append((face, float(np.median(list(map(_get_size, boxes)))), np.median(np.mean(boxes, 1), 0)))
    return faces


def _get_printed_boxes(character: str) -> list[Box]:
    """Its boxes in the printed faces that have it, with each face centred and of `TYPICAL_SIZE`."""
    return [
        (_read_skeleton_box(face, character) - centre) * TYPICAL_SIZE / size + 0.5
        for face, size, centre in _load_printed_faces()
        if character in face
    ]


def _get_built_in_box(character: str) -> Box:
    return compute_bounds(rasterize_built_in(character, 2 * STROKE_RADIUS))


def _get_full_width_target(character: str) -> tuple[float, float, Box]:
    """The least and greatest size of its glyph, and the centre."""
    centre = np.array([0.5, 0.5])
    if boxes := _get_printed_boxes(character):
        sizes = list(map(_get_size, boxes))
        centre += (np.mean(boxes, (0, 1)) - centre).clip(-MAX_CENTRE_OFFSET, MAX_CENTRE_OFFSET)
        return min(sizes) / SIZE_TOLERANCE, max(sizes) * SIZE_TOLERANCE, centre
    if character in PUNCTUATION_CURVES:
        size = _get_size(box := _get_built_in_box(character))
        return size / PUNCTUATION_TOLERANCE, size * PUNCTUATION_TOLERANCE, box.mean(0)
    if is_small_kana(character):
        return 0.5 * TYPICAL_SIZE, 0.7 * TYPICAL_SIZE, np.array([0.5, 0.6])
    if unicodedata.name(character, "").startswith(("CJK", "HANGUL SYLLABLE")):
        return 0.92 * TYPICAL_SIZE, 1.05 * TYPICAL_SIZE, centre
    return 0.7 * TYPICAL_SIZE if is_full_width_letter(character) else 0, TYPICAL_SIZE, centre


def _fit_inside_advance(
    box: Box, scale: float, centre: Box, max_extent: float = MAX_EXTENT
) -> CanvasTransform:
    scale = min(scale, max_extent / float((box[1] - box[0]).max()))
    slack = (max_extent - scale * (box[1] - box[0])) / 2
    return CanvasTransform.from_anchor(scale, box.mean(0), centre.clip(0.5 - slack, 0.5 + slack))


def _fit_full_width(images: Mapping[str, Pixels]) -> tuple[dict[str, CanvasTransform], float]:
    """Each glyph's transform, and the median scale."""
    boxes = {character: compute_bounds(image) for character, image in images.items()}
    targets = {character: _get_full_width_target(character) for character in images}
    ratios = [sum(targets[c][:2]) / 2 / _get_size(boxes[c]) for c in filter(is_full_width_letter, images)]
    median_scale, transforms = float(np.median(ratios or [1])), {}
    for character, (low, high, centre) in targets.items():
        size = _get_size(boxes[character])
        # A deviation from print is partly the hand's proportions and partly chance, so half of it is kept.
        scale = np.sqrt(median_scale * (low + high) / 2 / size) if low else median_scale
        scale = float(np.clip(scale, low / size, high / size))
        transforms[character] = _fit_inside_advance(boxes[character], scale, centre)
    return transforms, median_scale


def _match_letterform(character: str, image: Pixels) -> tuple[Box, Box] | None:
    """The drawn and the built-in box of a character or, if it has detached accents, of its base letter."""
    if character in LETTERFORMS:
        return compute_bounds(image), _get_built_in_box(character)
    base = unicodedata.normalize("NFD", character)[0]
    count, labels, stats, _ = cv2.connectedComponentsWithStats((image < 128).view(np.uint8))
    if base not in LETTERFORMS or count <= 2:
        return None
    body = np.where(labels == 1 + stats[1:, cv2.CC_STAT_HEIGHT].argmax(), 0, 255).astype(np.uint8)
    return compute_bounds(body), _get_built_in_box(DOTLESS_LETTERS.get(base, base))


def _is_on_baseline(box: Box) -> bool:
    return bool(abs(box[1, 1] - BASELINE) < BASELINE_TOLERANCE / 2)


def _fit_proportional(
    images: Mapping[str, Pixels], default_scale: float
) -> tuple[dict[str, CanvasTransform], float]:
    """Each glyph's transform, and the median scale."""
    matches = {c: match for c, image in images.items() if (match := _match_letterform(c, image))}
    standing = [match for c, match in matches.items() if c.isalnum() and _is_on_baseline(match[1])]
    ratios = [_get_height(expected) / _get_height(box) for box, expected in standing]
    median_scale = float(np.median(ratios or [default_scale]))
    bottoms = [box[1, 1] for box, _ in standing] or [compute_bounds(image)[1, 1] for image in images.values()]
    drawn_baseline, transforms = float(np.median(bottoms or [BASELINE])), {}
    for character, image in images.items():
        box, expected = matches.get(character) or (compute_bounds(image), None)
        descent = median_scale * (box[1, 1] - drawn_baseline)
        if expected is None:
            y = box[1, 1] if abs(descent) < BASELINE_TOLERANCE else drawn_baseline
            scale, y_target = median_scale, BASELINE
        else:
            if character in "fJ" and descent > 1.5 * BASELINE_TOLERANCE:  # many writers let these descend
                expected[1, 1] -= DESCENDER * EM
            scale, y, y_target = _fit_letterform(character, box, expected, median_scale)
        anchor, target = np.array([box[:, 0].mean(), y]), np.array([0.5, y_target])
        transforms[character] = CanvasTransform.from_anchor(scale, anchor, target)
    return transforms, median_scale


def _fit_letterform(
    character: str, box: Box, expected: Box, median_scale: float
) -> tuple[float, float, float]:
    """The scale, and the y in `box` and in `expected` to align: the bottom, else the top or the middle."""
    measure, tolerance = _get_size, PUNCTUATION_TOLERANCE
    if character.isalnum():
        measure, tolerance = (
            _get_height,
            LETTER_TOLERANCE if _is_on_baseline(expected) else DESCENDER_TOLERANCE,
        )
    ratio = measure(expected) / measure(box)
    scale = float(np.clip(median_scale, ratio / tolerance, ratio * tolerance))
    rows = [1] if _is_on_baseline(expected) else [0] if character.isalnum() or character in ",;" else [0, 1]
    return scale, float(box[rows, 1].mean()), float(expected[rows, 1].mean())


def fit_canvas_transforms(images: Mapping[str, Pixels]) -> tuple[dict[str, CanvasTransform], float]:
    """Each glyph's transform, and the median scale of the ideographs or, without any, of the letters."""
    full_width, scale = _fit_full_width({c: image for c, image in images.items() if is_full_width(c)})
    proportional, letter_scale = _fit_proportional(
        {c: i for c, i in images.items() if c not in full_width}, scale
    )
    return full_width | proportional, scale if any(map(is_full_width_letter, images)) else letter_scale


def match_generated_size(
    outlines: Mapping[str, Sequence[Contour]], references: Mapping[str, Pixels]
) -> dict[str, list[Contour]]:
    """Gives the full-width `outlines` the references' median size and centre, relative to printed faces.

    Generators regress toward the mean stroke position, which shrinks the glyphs of an irregular hand.
    """

    def compare_with_print(boxes: Mapping[str, Box]) -> list[list[float]]:
        """A row of size ratio, x offset and y offset for each glyph."""
        sample = list(boxes)[:: len(boxes) // MAX_SAMPLE_COUNT + 1]
        pairs = ((boxes[c], np.mean(printed, 0)) for c in sample if (printed := _get_printed_boxes(c)))
        return [[_get_size(box) / _get_size(printed), *(box - printed).mean(0)] for box, printed in pairs]

    boxes = {c: _compute_contour_bounds(contours) for c, contours in outlines.items() if is_full_width(c)}
    reference_boxes = {character: compute_bounds(image) for character, image in references.items()}
    expected, actual = compare_with_print(reference_boxes), compare_with_print(boxes)
    matched = {character: list(contours) for character, contours in outlines.items()}
    if not (expected and actual):
        return matched
    (expected_size, *expected_offset), (size, *offset) = np.median(expected, 0), np.median(actual, 0)
    scale, shift = float(np.clip(expected_size / size, 0.85, 1.2)), np.subtract(expected_offset, offset)
    max_extent = max(MAX_EXTENT, *(float(np.ptp(box, axis=0).max()) for box in reference_boxes.values()))
    for character, box in boxes.items():
        transform = _fit_inside_advance(box, scale, box.mean(0) + shift, max_extent)
        matched[character] = transform.warp_contours(outlines[character])
    return matched
