"""Attention maps from regions of the content glyph to the references: the FSFont paper's Figure 6."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fontbench.glyphs.grid import GridCell, Label, encode_png, measure_label_width, render_grid
from fontbench.glyphs.store import Pixels
from fontbench_figures.loaded_run import LoadedRun
from fontbench_figures.markup import render_template
from fontbench_figures.queries import Mask, select_queries

DISPLAY_SIZE = 128
RED, BLUE = (230, 50, 20), (40, 110, 220)


@dataclass(frozen=True)
class AttentionView:
    run_name: str
    character: str
    content: Pixels
    output: Pixels
    references: Pixels
    weights: NDArray[np.float32]  # [rows, columns, references, rows, columns]
    queries: dict[str, Mask]

    def compute_heatmaps(self, query_mask: Mask) -> NDArray[np.float32]:
        """Normalised jointly, so that the references can be compared."""
        total = self.weights[query_mask].sum(0)
        return total / total.max()

    def encode_weights(self) -> str:
        """Base64 of 8-bit square roots, which keep small weights distinct."""
        quantized = (255 * np.sqrt(self.weights / self.weights.max())).round().astype(np.uint8)
        return b64encode(quantized.tobytes()).decode()


def compute_attention_views(runs: Sequence[LoadedRun], face: str, characters: str) -> Iterator[AttentionView]:
    for character in characters:
        for run in runs:
            lookup = run.get_lookup(face, character)
            if lookup is None or lookup.attention is None:
                continue
            content, weights = run.read_content(character), lookup.attention.float().cpu().numpy()
            decomposition = run.generator.context.trees.table.get(character)
            yield AttentionView(
                run.name,
                character,
                content,
                run.generate_glyphs(face, character)[0],
                run.benchmark.store.faces[face].read(lookup.references),
                weights,
                select_queries(content, len(weights), decomposition.layout if decomposition else ""),
            )


def render_figures(runs: Sequence[LoadedRun], faces: Sequence[str], characters: str) -> list[bytes]:
    if not (views := list(compute_attention_views(runs, faces[0], characters))):
        return []
    label_width = measure_label_width(view.run_name for view in views)
    grid = render_grid([[_build_row(view, label_width)] for view in views], DISPLAY_SIZE)
    return [encode_png(grid), render_template("attention.html", views=views, face=faces[0])]


def _build_row(view: AttentionView, label_width: int) -> list[GridCell]:
    row: list[GridCell] = [Label(view.run_name, label_width), _resize_image(view.output)]
    for name, query_mask in view.queries.items():
        row.append(Label(name, measure_label_width([name]) + 10))
        row.append(_overlay_color(view.content, 0.45 * query_mask, BLUE, smooth=False))
        for reference, heatmap in zip(view.references, view.compute_heatmaps(query_mask), strict=True):
            row.append(_overlay_color(reference, 0.85 * heatmap, RED))
    return row


def _resize_image(pixels: NDArray[Any], *, smooth: bool = True) -> NDArray[Any]:
    resampling = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
    return np.asarray(Image.fromarray(pixels).resize((DISPLAY_SIZE, DISPLAY_SIZE), resampling))


def _overlay_color(
    glyph: Pixels, opacity: NDArray[np.floating], color: tuple[int, ...], *, smooth: bool = True
) -> Pixels:
    alpha = _resize_image(opacity.astype(np.float32), smooth=smooth)[..., None]
    gray = 70 + _resize_image(glyph)[..., None] * (185 / 255)  # lightened, so that the colour shows on ink
    return (gray * (1 - alpha + alpha * np.array(color) / 255)).round().astype(np.uint8)
