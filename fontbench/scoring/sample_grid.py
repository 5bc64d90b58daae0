"""The sample grid of a result: references, content, output and truth, face by face."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from PIL import Image

from fontbench.glyphs.grid import GridCell, Label, render_grid
from fontbench.glyphs.store import Pixels
from fontbench.protocol.benchmark import Benchmark, Task

COLUMN_COUNT, REFERENCE_COUNT, MAX_FACES = 12, 4, 12
NAME_WIDTH, LABEL_WIDTH = 180, 76


def select_grid_tasks(benchmark: Benchmark, tasks: Sequence[Task]) -> list[Task]:
    """A few unseen characters of a few faces, preferring those that all of the faces have."""
    selected = [task for task in tasks if task.split == "UFUC"][:MAX_FACES] or tasks[:MAX_FACES]
    scored = benchmark.protocol.scored[selected[0].split]
    columns = sorted(scored, key=lambda c: sum(c not in task.characters for task in selected))[:COLUMN_COUNT]
    return [
        replace(task, characters=characters)
        for task in selected
        if (characters := "".join(c for c in columns if c in task.characters))
    ]


def render_sample_grid(benchmark: Benchmark, predictions: Iterable[tuple[Task, Pixels]]) -> Image.Image:
    predictions = list(predictions)
    columns = "".join(dict.fromkeys("".join(task.characters for task, _ in predictions)))
    padding: list[GridCell] = [None] * REFERENCE_COUNT

    def build_row(
        name: str, references: Iterable[GridCell], label: str, characters: str, glyphs: Pixels
    ) -> list[GridCell]:
        by_character = dict(zip(characters, glyphs, strict=True))
        reference_cells = [*references, *padding][:REFERENCE_COUNT]
        return [
            Label(name, NAME_WIDTH),
            *reference_cells,
            Label(label, LABEL_WIDTH),
            *map(by_character.get, columns),
        ]

    blocks = [[build_row("", padding, "content", columns, benchmark.content.read(columns))]]
    for task, pixels in predictions:
        references = benchmark.read_references(task.face)[1]
        blocks.append(
            [
                build_row(task.face[:24], references, "output", task.characters, pixels),
                build_row(
                    "references",
                    references[REFERENCE_COUNT:],
                    "truth",
                    task.characters,
                    benchmark.read_truth(task),
                ),
            ]
        )
    return render_grid(blocks, benchmark.protocol.size)
