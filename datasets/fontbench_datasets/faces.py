"""Writes faces into a store's directory: in parallel, and each only once, so that preparing resumes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from joblib import cpu_count

from fontbench.files import Record, read_record, write_record
from fontbench.glyphs.store import Face, Pixels, Role, face_digest, write_face
from fontbench.runtime.parallel import run_jobs
from fontbench.runtime.progress import track_progress
from fontbench_datasets.fonts.render import RenderedGlyph


class WrittenFace(Record, kw_only=True, frozen=True):
    file: str
    characters: str
    digest: str

    def to_face(self, name: str, role: Role, lineage: str, licence: str = "") -> Face:
        return Face(
            name=name,
            role=role,
            characters=self.characters,
            digest=self.digest,
            file=self.file,
            lineage=lineage,
            licence=licence,
        )


def read_written_face(directory: Path, key: str) -> WrittenFace | None:
    record_path = directory / f"{key}.json"
    is_complete = record_path.is_file() and (directory / f"{key}.glyphs").is_file()
    return read_record(record_path, WrittenFace) if is_complete else None


def write_rendered_face(directory: Path, key: str, glyphs: Iterable[RenderedGlyph]) -> WrittenFace:
    shapes: dict[str, bytes] = {}

    def iterate_pixels() -> Iterator[Pixels]:
        for glyph in glyphs:
            shapes[glyph.character] = glyph.shape
            yield glyph.pixels

    write_face(directory / f"{key}.glyphs", iterate_pixels())
    face = WrittenFace(file=f"{key}.glyphs", characters="".join(shapes), digest=face_digest(shapes))
    write_record(directory / f"{key}.json", face)
    return face


def run_in_parallel[T](title: str, jobs: Sequence[Callable[[], T]]) -> list[T]:
    """The jobs' results in order, with a process on each core."""
    with track_progress(title, len(jobs)) as advance:
        return run_jobs(jobs, max(1, min(cpu_count(), len(jobs))), lambda _: advance(1))
