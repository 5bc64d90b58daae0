"""Generates the glyphs of every scored pair, across all ranks, into a result's archive."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from fontbench.glyphs.store import Pixels
from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.generation import generate_tasks
from fontbench.protocol.benchmark import Task
from fontbench.results.glyph_archive import write_glyphs
from fontbench.results.result import MethodInfo
from fontbench.runs.method_info import describe_method
from fontbench.runtime import distributed
from fontbench.runtime.progress import track_progress


def write_predictions(
    factory: GeneratorFactory,
    archive_path: Path,
    run_directory: Path,
    tasks: Sequence[Task],
    changes: Sequence[str],
) -> MethodInfo:
    """Returns the description of the method that generated them, labelled with `changes`."""
    entry, benchmark = factory.entry, factory.benchmark
    glyph_count, total_seconds = sum(len(task.characters) for task in tasks), 0.0
    generator, training = factory.load_generator(run_directory, glyph_count)

    def generate_face(face_tasks: list[Task]) -> tuple[list[tuple[Task, Pixels]], float]:
        started = time.perf_counter()
        predictions = list(generate_tasks(generator, benchmark, face_tasks, factory.hardware))
        return predictions, time.perf_counter() - started

    def generate_all() -> Iterator[tuple[Task, Pixels]]:
        nonlocal total_seconds
        tasks_by_face = [list(face_tasks) for _, face_tasks in groupby(tasks, lambda task: task.face)]
        with track_progress(f"Generating with {entry.name} (glyphs)", glyph_count) as advance:
            for predictions, seconds in distributed.map_across_ranks(generate_face, tasks_by_face):
                total_seconds += seconds
                yield from predictions
                advance(sum(len(pixels) for _, pixels in predictions))

    if distributed.is_main_process():
        write_glyphs(archive_path, generate_all())
    else:
        deque(generate_all(), maxlen=0)
    return describe_method(factory, run_directory, generator, training, changes, glyph_count / total_seconds)
