"""The runs' outputs beside the ground truth, face by face: the FSFont paper's Table 3."""

import logging
from collections.abc import Sequence

from fontbench.errors import format_truncated_list
from fontbench.glyphs.grid import GridCell, Label, encode_png, measure_label_width, render_grid
from fontbench_figures.loaded_run import LoadedRun

log = logging.getLogger(__name__)
MAX_FACE_COUNT = 12


def render_figures(runs: Sequence[LoadedRun], faces: Sequence[str], characters: str) -> list[bytes]:
    first_run, faces = runs[0], faces[:MAX_FACE_COUNT]
    truth = {(face, c): first_run.read_ground_truth(face, c) for face in faces for c in characters}
    if missing := [c for c in characters if all(truth[face, c] is None for face in faces)]:
        log.warning("no ground truth for %s, so those cells are blank", format_truncated_list(missing, 20))
    width = measure_label_width([*(run.name for run in runs), *(f"{face}: truth" for face in faces)])
    blocks: list[list[list[GridCell]]] = [
        [[Label("content", width), *map(first_run.read_content, characters)]]
    ]
    for face in faces:
        rows: list[list[GridCell]] = [
            [Label(run.name, width), *run.generate_glyphs(face, characters)] for run in runs
        ]
        blocks.append([*rows, [Label(f"{face}: truth", width), *(truth[face, c] for c in characters)]])
    return [encode_png(render_grid(blocks, first_run.benchmark.protocol.size))]
