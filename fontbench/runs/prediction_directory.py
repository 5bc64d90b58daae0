"""A directory of images from an external program, read as the glyphs of the protocol's pairs."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fontbench.errors import UserError, format_truncated_list
from fontbench.glyphs.image_files import (
    RESIZE_RULE,
    find_glyph_files,
    list_visible_entries,
    read_glyph,
    refuse_white_on_black,
)
from fontbench.glyphs.names import get_file_stem
from fontbench.glyphs.store import Pixels
from fontbench.protocol.benchmark import Task
from fontbench.runtime.progress import track_progress


class PredictionDirectory:
    def __init__(self, directory: Path, tasks: Sequence[Task], size: int, background: str | None) -> None:
        if not directory.is_dir():
            raise UserError(f"{directory} is not a directory; predictions= names one that holds FONT/永.png")
        self.directory, self.tasks, self.size, self.background = directory, tasks, size, background
        face_directories = {
            unicodedata.normalize("NFC", path.name): path
            for path in list_visible_entries(directory)
            if path.is_dir()
        }
        faces = dict.fromkeys(task.face for task in tasks)
        if not face_directories.keys() & faces:
            raise UserError(
                f"{directory} has no directory of a scored face ({format_truncated_list(faces, 3)}); "
                "lay it out as FONT/永.png, and give the data options that `fontbench data export` had"
            )
        self._files = {
            face: find_glyph_files(face_directories[face]) if face in face_directories else {}
            for face in faces
        }
        self._other_sizes: set[tuple[int, int]] = set()

    def list_missing_files(self) -> list[str]:
        return [
            f"{task.face}/{get_file_stem(character)}.png"
            for task in self.tasks
            for character in task.characters
            if character not in self._files[task.face]
        ]

    def read_glyphs(self) -> Iterator[tuple[Task, Pixels]]:
        with track_progress("Reading images", sum(len(task.characters) for task in self.tasks)) as advance:
            for task in self.tasks:
                images = [
                    read_glyph(self._files[task.face][c], self.size, self.background) for c in task.characters
                ]
                self._other_sizes |= {image.original_size for image in images} - {(self.size, self.size)}
                pixels = np.stack([image.pixels for image in images])
                if self.background is None:
                    refuse_white_on_black(pixels, self.directory / task.face, "paper")
                yield task, pixels
                advance(len(pixels))

    def describe_resizing(self) -> str:
        """What was done to the images that `read_glyphs` has read, if anything."""
        sizes = format_truncated_list((f"{width}x{height}" for width, height in sorted(self._other_sizes)), 3)
        return sizes and f"from {sizes} to {self.size}x{self.size}: {RESIZE_RULE}"
