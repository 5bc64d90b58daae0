"""`fontbench data export`."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from PIL import Image

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.files import attach_filename_to_errors, stage_directory, write_record
from fontbench.glyphs.names import get_file_stem
from fontbench.glyphs.store import FaceGlyphs
from fontbench.output_paths import require_empty_directory
from fontbench.protocol.benchmark import Benchmark, Task
from fontbench.results.formats import escape_spreadsheet_text
from fontbench.runs.data import get_scored_tasks, open_benchmark
from fontbench.runs.directory import PROTOCOL
from fontbench.runtime.parallel import run_jobs
from fontbench.runtime.progress import track_progress

PAIRS, COMPONENTS = "pairs.csv", "decompositions.json"
MIN_PARALLEL_IMAGES = 5000  # fewer do not amortise starting processes


@dataclass
class ExportConfig(Settings):
    out: Path | None = None
    truth: bool = False
    reads_training_faces: bool = False


def command(arguments: Sequence[str]) -> None:
    config = compose_config(ExportConfig, parse_overrides(arguments))
    output_directory = require_empty_directory(config.out)
    benchmark = open_benchmark(config).with_references(config.references)
    tasks = get_scored_tasks(benchmark, config)
    subdirectories = list(_list_subdirectories(benchmark, tasks, config))
    image_count = sum(len(characters) for _, _, characters in subdirectories)

    with stage_directory(output_directory) as staged:
        jobs = (
            partial(_write_images, staged / name, face, characters)
            for name, face, characters in subdirectories
        )
        with track_progress("Writing images", image_count) as advance:
            run_jobs(jobs, -1 if image_count >= MIN_PARALLEL_IMAGES else 1, advance)
        _write_pairs(staged / PAIRS, tasks)
        write_record(staged / PROTOCOL, benchmark.protocol)
        (staged / COMPONENTS).write_bytes(msgspec.json.encode(benchmark.store.catalogue.decompositions))
    print(f"Wrote {image_count:,} images to {output_directory}, under protocol {benchmark.protocol.id}.")
    print(f"Generate each file that {PAIRS} lists into a directory DIR, then give the same data options to:")
    declaration = " reads_training_faces=true" * config.reads_training_faces
    print(f"  fontbench score predictions=DIR name=NAME{declaration}")


def _list_subdirectories(
    benchmark: Benchmark, tasks: Sequence[Task], config: ExportConfig
) -> Iterator[tuple[str, FaceGlyphs, str]]:
    protocol, faces = benchmark.protocol, benchmark.store.faces
    yield "content", benchmark.content, protocol.seen + protocol.unseen
    for face in benchmark.get_training_faces():
        yield f"train/{face.name}", face, face.characters
    for face in benchmark.store.get_faces("train") if config.reads_training_faces else ():
        yield f"train_unseen/{face.name}", face, face.filter_available(protocol.unseen)
    for name in dict.fromkeys(task.face for task in tasks):
        yield f"references/{name}", faces[name], benchmark.read_references(name)[0]
    for task in tasks if config.truth else ():
        yield f"truth/{task.face}", faces[task.face], task.characters


def _write_images(directory: Path, face: FaceGlyphs, characters: str) -> int:
    directory.mkdir(parents=True, exist_ok=True)
    for character, pixels in zip(characters, face.read(characters), strict=True):
        with attach_filename_to_errors(path := directory / f"{get_file_stem(character)}.png"):
            Image.fromarray(pixels).save(path, compress_level=1)
    return len(characters)


def _write_pairs(path: Path, tasks: Sequence[Task]) -> None:
    with attach_filename_to_errors(path), path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["font", "character", "split", "file"])
        for task in tasks:
            for character in task.characters:
                name = f"./{task.face}/{get_file_stem(character)}.png"
                writer.writerow(
                    [escape_spreadsheet_text(task.face), escape_spreadsheet_text(character), task.split, name]
                )
