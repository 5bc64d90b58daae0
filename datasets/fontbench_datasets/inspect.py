"""`fontbench data inspect`: what a font covers, and which of its glyphs are suspect."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_cdt

from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench.glyphs.image_files import list_visible_entries
from fontbench.glyphs.ocr import OcrModel
from fontbench.runtime.progress import track_progress
from fontbench_datasets.characters.lists import parse_characters
from fontbench_datasets.fonts.font_file import SUFFIXES
from fontbench_datasets.fonts.render import FaceRenderer, RenderedGlyph
from fontbench_datasets.user_fonts.discovery import DiscoveredFace, find_faces_in_files

SIZE = 64
SOLID_THICKNESS_RATIO = 2.5  # times the median of the glyphs' maximum stroke thickness
MIN_OCR_CONFIDENCE = 0.95
MAX_LISTED = 40


@dataclass
class InspectConfig:
    font: Path | None = None
    face: str | None = None
    chars: str = "gb2312-1"
    encoding: str | None = None
    format: str = "table"


def inspect_font(arguments: Sequence[str]) -> None:
    config = compose_config(InspectConfig, parse_overrides(arguments))
    check_choice("format", config.format, ("table", "json"))
    characters = parse_characters(config.chars, config.encoding)
    face, other_faces = _select_face(config)
    renderer = FaceRenderer(face.sources, characters)
    glyphs = list(renderer.render_glyphs(SIZE))
    # A copy of .notdef counts as missing.
    unusable = {"blank": renderer.blank, "missing": renderer.missing | renderer.notdef}
    unusable_in_order = {
        category: "".join(c for c in characters if c in members) for category, members in unusable.items()
    }
    suspects = find_suspect_glyphs(glyphs)
    if config.format == "json":
        report = {
            "font": face.name,
            "other_faces": other_faces,
            "characters": len(characters),
            "usable": len(glyphs),
            **{category: len(members) for category, members in unusable_in_order.items()},
            **{f"{category}_characters": members for category, members in unusable_in_order.items()},
            "suspect": [{"character": character, "reason": reason} for character, reason in suspects.items()],
        }
        print(json.dumps(report, ensure_ascii=False, indent=1))
        return
    print(f"{face.name}, on {len(characters):,} characters")
    print(f"  usable   {len(glyphs)}")
    for category, members in unusable_in_order.items():
        excerpt = members[:MAX_LISTED] + "…" * (len(members) > MAX_LISTED)
        print(f"  {category:8} {len(members):<5} {excerpt}".rstrip())
    print(f"  suspect  {len(suspects)}")
    for character, reason in list(suspects.items())[:MAX_LISTED]:
        print(f"    {character}  {reason}")
    if len(suspects) > MAX_LISTED:
        print("    format=json lists the rest")
    if other_faces:
        print(f"face= inspects another of this font's faces: {', '.join(other_faces)}")


def _select_face(config: InspectConfig) -> tuple[DiscoveredFace, list[str]]:
    if config.font is None:
        raise UserError("name a font file, or a directory with a web font's slices, with font=PATH")
    paths = (
        [path for path in list_visible_entries(config.font) if path.suffix.lower() in SUFFIXES]
        if config.font.is_dir()
        else [config.font]
    )
    if not (faces := {face.name: face for face in find_faces_in_files(paths)}):
        raise UserError(f"{config.font} holds no font ({' '.join(SUFFIXES)})")
    check_choice("face", config.face, faces)
    return faces.pop(config.face or next(iter(faces))), list(faces)


def find_suspect_glyphs(glyphs: Sequence[RenderedGlyph]) -> dict[str, str]:
    """The reason why each character is suspect, the most reliable reasons first."""
    if not glyphs:
        return {}
    reasons: dict[str, str] = {}
    max_thickness = np.array([np.max(distance_transform_cdt(glyph.pixels < 128)) for glyph in glyphs])
    for index in np.flatnonzero(
        max_thickness > SOLID_THICKNESS_RATIO * max(float(np.median(max_thickness)), 2)
    ).tolist():
        reasons[glyphs[index].character] = "filled solid"

    characters_by_shape = defaultdict(list)
    for glyph in glyphs:
        characters_by_shape[glyph.shape].append(glyph.character)
    for characters in characters_by_shape.values():
        for character in characters if len(characters) > 1 else ():
            reasons.setdefault(character, f"the same outline as {characters[character == characters[0]]}")

    for glyph in glyphs:
        if min(glyph.pixels[[0, -1]].min(), glyph.pixels[:, [0, -1]].min()) < 128:
            reasons.setdefault(glyph.character, "reaches the edge of the canvas")

    ocr_model = OcrModel()
    readable = [glyph for glyph in glyphs if glyph.character in ocr_model.alphabet]
    with track_progress("Reading glyphs", len(readable)) as advance:
        for batch in batched(readable, 64, strict=False):
            predictions = ocr_model.read(np.stack([glyph.pixels for glyph in batch]))
            for glyph, (text, confidence) in zip(batch, predictions, strict=True):
                if (
                    len(text) == 1
                    and text.casefold() != glyph.character.casefold()
                    and confidence >= MIN_OCR_CONFIDENCE
                ):
                    reasons.setdefault(glyph.character, f"reads as {text}")
            advance(len(batch))
    return reasons
