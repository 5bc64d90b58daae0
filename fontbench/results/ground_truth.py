"""The ground truth of a table, kept beside its controls so that results can be viewed without the data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from fontbench.errors import UserError
from fontbench.files import Record, cache_folder, compute_digest, lock_directory, read_record, write_record
from fontbench.glyphs.store import Pixels
from fontbench.protocol.benchmark import Benchmark, Task
from fontbench.protocol.definition import Split
from fontbench.results.glyph_archive import EXCERPT_LENGTH, is_excerpt, read_array, read_glyphs, write_arrays
from fontbench.results.local_data import find_benchmark
from fontbench.results.result import ProtocolSummary

INDEX, ARCHIVE = "originals.json", "originals.npz"


class Index(Record, kw_only=True, frozen=True):
    protocol: str
    faces: str
    tasks: list[Task]
    references: dict[str, str]
    scored: dict[Split, str]


def write_ground_truth(directory: Path, benchmark: Benchmark, tasks: Sequence[Task], faces: str) -> None:
    protocol = benchmark.protocol
    references = {task.face: benchmark.read_references(task.face)[0] for task in tasks}

    def iterate_arrays() -> Iterator[tuple[str, Pixels]]:
        yield from ((f"{task.face}/{task.split}", benchmark.read_truth(task)) for task in tasks)
        yield from ((f"{face}/references", benchmark.read_references(face)[1]) for face in references)
        yield from ((split, benchmark.content.read(scored)) for split, scored in protocol.scored.items())

    write_arrays(directory / ARCHIVE, iterate_arrays())
    index = Index(
        protocol=protocol.id, faces=faces, tasks=list(tasks), references=references, scored=protocol.scored
    )
    write_record(directory / INDEX, index)


class GroundTruthArchive:
    def __init__(self, directory: Path, glyph_limit: int | None = None) -> None:
        """Each task is cut to its first `glyph_limit` characters."""
        index, self._archive = read_record(directory / INDEX, Index), directory / ARCHIVE
        tasks = [replace(task, characters=task.characters[:glyph_limit]) for task in index.tasks]
        self.index = msgspec.structs.replace(index, tasks=tasks)

    def get_tasks(self, split: str) -> list[Task]:
        return [task for task in self.index.tasks if task.split == split]

    def read_truth(self, task: Task) -> Pixels:
        return read_glyphs(self._archive, task, allow_longer=True)

    def read_references(self, face: str) -> Pixels:
        return read_array(self._archive, f"{face}/references", len(self.index.references[face]))

    def read_content(self, task: Task) -> Pixels:
        scored = self.index.scored[task.split]
        return read_array(self._archive, task.split, len(scored))[list(map(scored.index, task.characters))]


def open_ground_truth(
    results_directory: Path, protocol: ProtocolSummary, directories: Iterable[Path] = ()
) -> GroundTruthArchive:
    """The real glyphs for the results in `directories`: from `results_directory`, or else from a local store.

    Shipped and submitted results hold none. Raises MissingDataError if their data set is not prepared.
    """
    glyph_limit = EXCERPT_LENGTH if any(map(is_excerpt, directories)) else None
    for path in sorted(results_directory.rglob(INDEX)):
        try:
            archive = GroundTruthArchive(path.parent, glyph_limit)
        except UserError, OSError:
            if protocol.id in str(path.relative_to(results_directory)):
                raise
            continue
        if (archive.index.protocol, archive.index.faces) == (protocol.id, protocol.faces):
            return archive
    return GroundTruthArchive(_cache_ground_truth(protocol), glyph_limit)


def _cache_ground_truth(protocol: ProtocolSummary) -> Path:
    # Named by a digest, because a result's fields are untrusted and must not form a path.
    directory = cache_folder() / "ground_truth" / compute_digest(protocol.id, protocol.faces)[:16]
    if not (directory / INDEX).is_file():
        benchmark = find_benchmark(protocol)
        with lock_directory(directory, wait=True):
            write_ground_truth(directory, benchmark, benchmark.get_tasks(protocol.faces), protocol.faces)
    return directory
