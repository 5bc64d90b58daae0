"""Fonts and stores that tests build for themselves."""

import random

import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables.TupleVariation import TupleVariation

from fontbench.glyphs.store import Catalogue, Face, GlyphStore, face_digest, write_face
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.characters.lists import get_characters_by_frequency

CHARACTERS = get_characters_by_frequency()[:60]
# Every combination of four initials, four vowels and four finals, one of which is "none".
SYLLABLES = "".join(
    chr(ord("가") + 588 * i + 28 * v + f) for i in range(4) for v in range(4) for f in range(4)
)
HANGUL_MODELS = ("dmfont",)  # they refuse any other script
NOTDEF = [(100, 0, 900, 800)]
ROLES = ("content", "train", "train", "train", "validation", "test", "test")


def make_bars(character, design, weight=70):
    """A glyph of three bars, whose positions depend on the character and on the design."""
    generator = random.Random(f"{character}{design}")
    horizontal_y, vertical_x, short_x = (generator.randrange(100, 650) for _ in range(3))
    return [
        (100, horizontal_y, 900, horizontal_y + weight),
        (vertical_x + 100, 0, vertical_x + 100 + weight, 800),
        (short_x, 750 - short_x, short_x + 250, 750 - short_x + weight),
    ]


def build_font(
    path,
    design=0,
    characters=CHARACTERS,
    *,
    glyphs=None,
    weight=70,
    family=None,
    style="Regular",
    variable=False,
):
    shapes = {character: make_bars(character, design, weight) for character in characters} | (glyphs or {})
    boxes_by_name = {".notdef": NOTDEF} | {f"u{ord(c):05X}": boxes for c, boxes in shapes.items()}
    is_cubic = path.suffix == ".otf"
    builder = FontBuilder(1000, isTTF=not is_cubic)
    builder.setupGlyphOrder(list(boxes_by_name))
    builder.setupCharacterMap({ord(c): f"u{ord(c):05X}" for c in shapes})
    outlines = {}
    for name, boxes in boxes_by_name.items():
        pen = T2CharStringPen(1000, None) if is_cubic else TTGlyphPen(None)
        for left, bottom, right, top in boxes:
            pen.moveTo((left, bottom))
            for point in ((left, top), (right, top), (right, bottom)):
                pen.lineTo(point)
            pen.closePath()
        outlines[name] = pen.getCharString() if is_cubic else pen.glyph()
    if is_cubic:
        builder.setupCFF("Test", {}, outlines, {})
    else:
        builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics(
        {name: (1000, min((box[0] for box in boxes), default=0)) for name, boxes in boxes_by_name.items()}
    )
    builder.setupHorizontalHeader(ascent=1300, descent=-120)
    builder.setupNameTable({"familyName": family or f"Design {design}", "styleName": style})
    builder.setupOS2()
    builder.setupPost()
    if variable:
        instances = [
            {"location": {"wght": w}, "stylename": name} for name, w in (("Regular", 400), ("Bold", 700))
        ]
        builder.setupFvar([("wght", 400, 400, 700, "Weight")], instances)
        bold_deltas = [(0, 0), (0, 60), (60, 60), (60, 0)]
        builder.setupGvar(
            {
                name: [TupleVariation({"wght": (0, 1, 1)}, bold_deltas * len(boxes) + [(0, 0)] * 4)]
                for name, boxes in boxes_by_name.items()
            }
        )
    builder.font.flavor = path.suffix[1:] if path.suffix.startswith(".woff") else None
    path.parent.mkdir(parents=True, exist_ok=True)
    builder.save(path)
    return path


def build_fonts(directory, count=5, characters=CHARACTERS):
    for design in range(count):
        build_font(directory / f"font{design}.ttf", design, characters)
    return directory


def render_glyph(character, design, size):
    glyph = np.full((size, size), 255, np.uint8)
    for left, bottom, right, top in make_bars(character, design, 60 + 25 * design):
        glyph[bottom * size // 1000 : top * size // 1000, left * size // 1000 : right * size // 1000] = 0
    return glyph


def build_store(directory, size=32, roles=ROLES, characters=CHARACTERS, glyph=render_glyph):
    faces = []
    for design, role in enumerate(roles):
        pixels = {character: glyph(character, design, size) for character in characters}
        write_face(directory / f"{design}.glyphs", pixels.values())
        digest = face_digest({character: image.tobytes() for character, image in pixels.items()})
        faces.append(
            Face(
                name=f"{role}{design}",
                role=role,
                characters=characters,
                digest=digest,
                file=f"{design}.glyphs",
            )
        )
    catalogue = Catalogue(
        name="synthetic",
        size=size,
        characters=characters,
        unseen=characters[3::5],
        faces=faces,
        decompositions=get_decompositions(characters),
    )
    return GlyphStore.finish(directory, catalogue)


def get_characters(model):
    return SYLLABLES if model in HANGUL_MODELS else CHARACTERS


def count_parameters(*modules):
    return sum(weight.numel() for module in modules for weight in module.parameters())


def sum_gradients(module):
    """The L1 norm of a module's gradients."""
    return sum(float(weight.grad.abs().sum()) for weight in module.parameters() if weight.grad is not None)
