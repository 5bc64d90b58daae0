"""Counts the generated glyphs that gain or lose a piece, for thin, slanted and uneven imitation hands.

python benchmarks/imitation_hands.py [OUTPUT.png]

A hand is the skeletons of a handwriting face, drawn with a fine pen on the default template's characters.
No hand is a source face or a test face. A piece is a connected component of ink, as FreeType draws the font.

gained   a component of the skeleton is in several pieces, or a piece lies on none
lost     a component of the skeleton has no ink
merged   the ink of two components touches
listed   among the glyphs to check
"""

import sys
from collections import Counter
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from fontbench.glyphs.grid import write_png
from fontbench.runtime.device import Hardware
from fontbench_datasets.characters.lists import get_characters_by_frequency
from fontbench_datasets.starter.unpack import unpack_starter
from fontbench_designer.bundled_generator import load_default_generator
from fontbench_designer.config import GenerateConfig
from fontbench_designer.font.metrics import FontMetrics
from fontbench_designer.font.name_table import NameTableInfo
from fontbench_designer.font.truetype import build_font, serialize_font
from fontbench_designer.generation import generate_outlines, tune_generator
from fontbench_designer.input.cleaning import GLYPH_SIZE
from fontbench_designer.input.coverage import select_covering_characters
from fontbench_designer.input.user_glyphs import normalize_drawn_glyphs
from fontbench_redraw.strokes import Strokes, warp_strokes

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.photos import rasterize_font_glyph


class Hand(NamedTuple):
    face: str
    pen_width: int  # pixels, of GLYPH_SIZE
    slant: float  # dx/dy of the upright strokes
    rise: float  # dy/dx of the horizontal strokes


HANDS = [
    Hand("seto", 9, 0.25, 0.12),
    Hand("kouzan-gyosho", 8, 0.15, 0.2),
    Hand("yomogi", 12, -0.15, 0.05),
    Hand("liu-jian-mao-cao", 10, 0.3, 0.1),
]
CHARACTERS = "".join(dict.fromkeys("天人大木本水我夜思来" + get_characters_by_frequency()[:3755:20]))
RASTER_SIZE, PICTURE_COLUMN_COUNT = 256, 16


def draw_glyph(glyph, hand, rng):
    """With a random size, position, rotation and smooth wobble."""
    strokes = Strokes.from_glyph(glyph)
    positions = strokes.points[:, :2] - 0.5
    matrix = np.array([[1, -hand.rise], [-hand.slant, 1]]) + rng.normal(0, 0.05, (2, 2))
    wobble = 0.015 * np.sin(positions @ rng.normal(0, 7, (2, 2)) + rng.uniform(0, 2 * np.pi, 2))
    drawn = (positions + wobble) @ matrix * rng.uniform(0.55, 0.85) + rng.uniform(-0.08, 0.08, 2)
    canvas = strokes.displace(drawn - positions).draw_polylines(GLYPH_SIZE, hand.pen_width - 2)
    return 255 - cv2.GaussianBlur(canvas, (3, 3), 0)


def draw_hand(hand):
    face, rng = unpack_starter(None).faces[hand.face], np.random.default_rng(0)
    frequent = get_characters_by_frequency()
    candidates = face.filter_available(select_covering_characters(100, frequent) + frequent[100:400])
    characters = [character for character in dict.fromkeys(candidates) if character not in CHARACTERS][:100]
    return normalize_drawn_glyphs({c: draw_glyph(face.read(c)[0], hand, rng) for c in characters})


def rasterize_outlines(outlines):
    glyphs = {c: FontMetrics().build_glyph(c, contours) for c, contours in outlines.items()}
    font = serialize_font(build_font(glyphs, glyphs[CHARACTERS[0]], NameTableInfo("Hand", [])))
    return [rasterize_font_glyph(BytesIO(font), c, RASTER_SIZE, supersampling=2) for c in CHARACTERS]


def find_faults(image, strokes):
    """Compares the pieces of `image` with the components of the skeleton that was laid out for it."""
    count, labels = cv2.connectedComponents((image < 128).view(np.uint8))
    labels = np.where(labels > 0, labels, cv2.dilate(labels.astype(np.uint8), np.ones((3, 3), np.uint8)))
    columns, rows = (strokes.points[:, :2].clip(0.01, 0.99) * RASTER_SIZE).astype(int).T
    ink, components = labels[rows, columns], strokes.points[:, 2]
    pieces = [set(ink[components == component]) - {0} for component in np.unique(components)]
    inked = set().union(*pieces)
    faults = {
        "gained": any(len(piece) > 1 for piece in pieces) or len(inked) < count - 1,
        "lost": not all(pieces),
        "merged": sum(map(len, pieces)) > len(inked),
    }
    return [name for name, is_present in faults.items() if is_present]


def measure_hand(user_glyphs, tuned):
    """The counts of faulty glyphs, and a picture of references and generated glyphs."""
    generated = generate_outlines(tuned, CHARACTERS, lambda _: None)
    images = rasterize_outlines(generated.outlines)
    skeletons = warp_strokes(*tuned.state.layout.predict_strokes(CHARACTERS))
    counts = Counter(name for names in map(find_faults, images, skeletons, strict=True) for name in names)
    counts.update(listed=len(generated.suspects), glyphs=len(CHARACTERS))
    rows = user_glyphs.render_references(RASTER_SIZE), images, images[PICTURE_COLUMN_COUNT:]
    return counts, np.vstack([np.hstack(row[:PICTURE_COLUMN_COUNT]) for row in rows])


def main(picture_path=None):
    hardware, total, pictures = Hardware.select(), Counter(), []
    columns = "glyphs", "gained", "lost", "merged", "listed"
    print("hand", *columns, sep="\t")
    for hand in HANDS:
        user_glyphs = draw_hand(hand)
        model = load_default_generator(GenerateConfig(), user_glyphs, CHARACTERS, None, hardware)
        counts, picture = measure_hand(user_glyphs, tune_generator(model.generator, user_glyphs, hardware))
        print(hand.face, *(counts[column] for column in columns), sep="\t")
        total.update(counts)
        pictures.append(picture)
    print("all", *(total[column] for column in columns), sep="\t")
    if picture_path:
        write_png(Path(picture_path), Image.fromarray(np.vstack(pictures)).reduce(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
