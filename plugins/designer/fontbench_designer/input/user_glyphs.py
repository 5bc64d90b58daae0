"""The user's glyphs, as reference images for the generator and as outlines for the font."""

import logging
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from fontbench.errors import UserError, format_truncated_list
from fontbench.glyphs.store import Pixels
from fontbench_datasets.characters.lists import get_characters_by_frequency
from fontbench_datasets.fonts.credits import get_fs_type, read_credit
from fontbench_datasets.fonts.font_file import SUFFIXES, FontFile, FontSource, translate_font_errors
from fontbench_datasets.fonts.render import EM, FaceRenderer
from fontbench_designer.font.completion import BaseFont
from fontbench_designer.font.embedding import check_modifiable
from fontbench_designer.font.metrics import FontMetrics, is_full_width_letter
from fontbench_designer.font.tracing import Contour, trace_glyph
from fontbench_designer.font.ufo import compile_ufo, is_ufo
from fontbench_designer.input.cleaning import GLYPH_SIZE
from fontbench_designer.input.coverage import select_covering_characters
from fontbench_designer.input.images import read_glyph_images
from fontbench_designer.input.name_check import find_misnamed_glyphs
from fontbench_designer.input.normalization import fit_canvas_transforms
from fontbench_designer.input.stroke_width import equalize_stroke_widths

log = logging.getLogger(__name__)
MAX_REFERENCE_COUNT = 200  # more references cost time, and add little


@dataclass(frozen=True)
class UserGlyphs:
    characters: str
    references: dict[str, Pixels]  # the subset that the generator receives, on a canvas of GLYPH_SIZE
    outlines: dict[str, list[Contour]]  # traced from images; empty for a font, which keeps its outlines
    metrics: FontMetrics
    base_font: BaseFont | None = None
    skipped: list[str] = field(default_factory=list)  # files, each with the cause
    misnamed: list[str] = field(default_factory=list)  # files, each with the character that it shows

    @property
    def reference_characters(self) -> str:
        return "".join(self.references)

    @property
    def base_font_characters(self) -> frozenset[str]:
        return frozenset(self.characters if self.base_font else "")

    def render_references(self, size: int) -> Pixels:
        images = map(Image.fromarray, self.references.values())
        return np.stack([np.asarray(image.resize((size, size), Image.Resampling.BOX)) for image in images])


def read_user_glyphs(path: Path) -> UserGlyphs:
    if not path.exists():
        raise UserError(
            f"{path} does not exist; references= must name a directory of images, a scan or a font file"
        )
    if is_ufo(path):
        with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            with translate_font_errors(path):
                (compiled_path := Path(directory, path.name)).write_bytes(compile_ufo(path))
            return _read_font(path, FontSource(compiled_path))
    if path.suffix.lower() in SUFFIXES and path.is_file():
        return _read_font(path, FontSource(path))
    images = read_glyph_images(path)
    readings = find_misnamed_glyphs(images.from_files)
    if misnamed := [f"{images.file_names[c]} looks like {text}, not {c}" for c, text in readings.items()]:
        log.warning("check these file names: %s", format_truncated_list(misnamed, 20))
    return replace(normalize_drawn_glyphs(images.glyphs, readings), skipped=images.skipped, misnamed=misnamed)


def normalize_drawn_glyphs(images: Mapping[str, Pixels], misnamed: Collection[str] = ()) -> UserGlyphs:
    """From cleaned glyphs. `misnamed` ones would distort every generated glyph, so they are no references."""
    candidates = _select_references("".join(images))
    reference_characters = "".join(c for c in candidates if c not in misnamed) or candidates
    transforms, median_scale = fit_canvas_transforms(images)
    scales = {character: transform.scale for character, transform in transforms.items()}
    images = equalize_stroke_widths(images, scales, median_scale, reference_characters)
    traced = {character: trace_glyph(image) for character, image in images.items()}
    outlines = {c: transforms[c].warp_contours(contours) for c, contours in traced.items() if contours}
    references = {c: transforms[c].warp_image(images[c]) for c in reference_characters}
    return UserGlyphs("".join(outlines), references, outlines, FontMetrics())


def _select_references(characters: str) -> str:
    """Chinese characters if there are any, since punctuation and Latin say little about their style."""
    chinese = "".join(c for c in characters if unicodedata.name(c, "").startswith("CJK UNIFIED"))
    full_width = "".join(filter(is_full_width_letter, characters))
    candidates = chinese or full_width or "".join(filter(str.isalnum, characters)) or characters
    if len(candidates) > MAX_REFERENCE_COUNT:
        frequent = get_characters_by_frequency()
        by_coverage = [c for c in select_covering_characters(len(frequent), frequent) if c in candidates]
        candidates = "".join(dict.fromkeys([*by_coverage, *candidates]))[:MAX_REFERENCE_COUNT]
    return "".join(sorted(candidates))


def _read_font(path: Path, source: FontSource) -> UserGlyphs:
    """`source` is the file at `path` or, for a UFO, the font compiled from it."""
    with translate_font_errors(path):
        file = FontFile(source)
        if file.face_count > 1 or "fvar" in file.tables:
            raise UserError(f"{path} is a collection or a variable font; export one static face to complete")
        if "cmap" not in file.tables or not file.tables.getBestCmap():
            raise UserError(f"{path} has no Unicode cmap; assign code points to its glyphs in a font editor")
        check_modifiable(path, fs_type := get_fs_type(file))
        base_font = BaseFont(path, source.path.read_bytes(), read_credit(file), fs_type)
        mapped, units_per_em = "".join(file.glyph_ids), file.tables["head"].unitsPerEm
    outlined = "".join(FaceRenderer([source], mapped).outlines)
    renderer = FaceRenderer([source], _select_references(outlined))
    references = {glyph.character: glyph.pixels for glyph in renderer.render_glyphs(GLYPH_SIZE)}
    if not references:
        raise UserError(f"{path} has no glyphs to use as references")
    x_offset, y_offset = renderer.shift
    metrics = FontMetrics(units_per_em, units_per_em, baseline=0.5 + EM * y_offset)
    advance = float(np.median([outline.advance for outline in renderer.outlines.values()]))
    if is_full_width_letter(next(iter(references))) and advance > 0:
        metrics = FontMetrics(units_per_em, round(advance * units_per_em), (advance / 2 + x_offset, y_offset))
    return UserGlyphs(outlined + "".join(filter(str.isspace, mapped)), references, {}, metrics, base_font)
