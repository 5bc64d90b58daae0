"""Breaks a text into lines and pages, and writes the pages."""

from collections.abc import Iterable, Sequence
from itertools import batched, groupby
from operator import itemgetter
from pathlib import Path

from fontbench.glyphs.grid import (
    Blocks,
    Label,
    compute_grid_layout,
    measure_label_width,
    render_grid,
    write_png,
)
from fontbench.glyphs.store import Pixels

type Passage = tuple[str, list[str]]  # a face, and the lines set in it
type GlyphPage = list[tuple[str, list[Sequence[Pixels | None]]]]  # passages, with an image for each character
MIN_LINES_PER_PAGE = 24


def wrap_text(text: str, column_count: int) -> list[str]:
    return [
        line[start : start + column_count]
        for line in map(str.rstrip, text.strip().splitlines())
        for start in range(0, len(line) or 1, column_count)
    ]


def assign_faces(lines: list[str], faces: Sequence[str], *, mix: bool) -> list[Passage]:
    """The whole text in each face or, with `mix`, once with the faces alternating by line."""
    if mix:
        return [(faces[index % len(faces)], [line]) for index, line in enumerate(filter(None, lines))]
    return [(face, lines) for face in faces]


def paginate_passages(passages: Sequence[Passage], column_count: int) -> list[list[Passage]]:
    lines_per_page = max(MIN_LINES_PER_PAGE, column_count * 3 // 2)
    face_lines = [(face, line) for face, lines in passages for line in lines]
    return [
        [(face, [line for _, line in group]) for face, group in groupby(page, itemgetter(0))]
        for page in batched(face_lines, lines_per_page, strict=False)
    ]


def get_page_paths(path: Path, page_count: int) -> list[Path]:
    if page_count == 1 or path.suffix.lower() == ".pdf":
        return [path]
    digit_count = len(str(page_count))
    return [path.with_stem(f"{path.stem}-{index + 1:0{digit_count}}") for index in range(page_count)]


def _label_passages(page: GlyphPage) -> Blocks:
    label_width = measure_label_width(face for face, _ in page)
    return [
        [[Label("" if index else face, label_width), *line] for index, line in enumerate(lines)]
        for face, lines in page
    ]


def write_pages(paths: Sequence[Path], pages: Iterable[GlyphPage], glyph_size: int) -> None:
    grids = map(_label_passages, pages)
    if paths[0].suffix.lower() == ".pdf":
        from fontbench.glyphs.grid_pdf import write_grid_pdf  # a slow import that a PNG does not need

        write_grid_pdf(paths[0], (compute_grid_layout(grid, glyph_size) for grid in grids))
        return
    for path, grid in zip(paths, grids, strict=True):
        write_png(path, render_grid(grid, glyph_size).convert("L"))
