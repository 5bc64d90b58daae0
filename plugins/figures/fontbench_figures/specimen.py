"""`fontbench specimen`."""

import logging
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_list, parse_overrides
from fontbench.errors import UserError
from fontbench.files import read_text
from fontbench.output_paths import check_overwrite, require_output_path
from fontbench.runtime.progress import track_progress
from fontbench_datasets.characters.lists import extract_characters
from fontbench_figures.typesetting import (
    GlyphPage,
    Passage,
    assign_faces,
    get_page_paths,
    paginate_passages,
    wrap_text,
    write_pages,
)

if TYPE_CHECKING:
    from fontbench_figures.loaded_run import LoadedRun

log = logging.getLogger(__name__)
MAX_GLYPH_COUNT, MAX_COLUMN_COUNT = 200_000, 100


@dataclass
class SpecimenConfig:
    run: str | None = None
    text: str | None = None
    file: Path | None = None
    out: Path = Path("specimen.png")
    fonts: str = ""
    references: int = 10
    columns: int = 32
    mix: bool = False
    content: Path | None = None
    device: str = "auto"
    replace: bool = False


def run_command(arguments: Sequence[str]) -> None:
    config = compose_config(SpecimenConfig, parse_overrides(arguments))
    if config.run is None or (config.text is None) == (config.file is None):
        raise UserError(
            "name a run directory or shipped weights with run=, and the text with either text= or file="
        )
    if config.references < 1 or not 1 <= config.columns <= MAX_COLUMN_COUNT:
        raise UserError(f"references= must be 1 or more, and columns= from 1 to {MAX_COLUMN_COUNT}")
    output_path = require_output_path(config.out, (".png", ".pdf"))
    check_overwrite(output_path, config.replace)
    text = unicodedata.normalize("NFC", read_text(config.file) if config.file else config.text or "")
    _check_glyph_count(len(text))
    characters = extract_characters(text)

    # Imported here so that invalid options are reported before torch loads.
    from fontbench.runtime.device import Hardware
    from fontbench_figures.loaded_run import LoadedRun

    run = LoadedRun(config.run, characters, Hardware.select(config.device), config.content, config.references)
    all_faces = list(run.benchmark.store.faces)
    faces = run.select_faces(all_faces if config.fonts == "all" else parse_list(config.fonts))
    _check_glyph_count(len(text) * (1 if config.mix else len(faces)))
    run.report_missing_characters(ignore_punctuation=True)
    lines = wrap_text(text, config.columns)
    pages = paginate_passages(assign_faces(lines, faces, mix=config.mix), config.columns)
    for path in (paths := get_page_paths(output_path, len(pages))):
        check_overwrite(path, config.replace)
    write_pages(paths, _generate_pages(run, pages), run.benchmark.protocol.size)
    log.info("Wrote %s", paths[0] if len(paths) == 1 else f"{paths[0]} to {paths[-1]}")


def _check_glyph_count(count: int) -> None:
    if count > MAX_GLYPH_COUNT:
        raise UserError(
            f"the specimen has {count:,} glyphs, and the limit is {MAX_GLYPH_COUNT:,}; "
            "use less text or mix=true"
        )


def _generate_pages(run: LoadedRun, pages: list[list[Passage]]) -> Iterator[GlyphPage]:
    """Adapts once to each face, and generates each of its characters once for all pages."""
    characters_by_face: dict[str, set[str]] = {}
    for page in pages:
        for face, lines in page:
            characters_by_face.setdefault(face, set()).update(*lines)
    requested = {
        face: "".join(c for c in run.characters if c in text) for face, text in characters_by_face.items()
    }
    glyphs = {}
    with track_progress("Generating (glyphs)", sum(map(len, requested.values()))) as advance:
        for face, characters in requested.items():
            glyphs[face] = dict(zip(characters, run.generate_glyphs(face, characters), strict=True))
            glyphs[face] |= run.rasterize_punctuation(face)
            advance(len(characters))
    for page in pages:
        yield [(face, [list(map(glyphs[face].get, line)) for line in lines]) for face, lines in page]
