"""Peak memory of a small FSFont as the store, the training and the scoring each grow tenfold. Linux only.

The faces, of 3,396 characters at 128 px, are hard links to one file, to save disk space.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fontbench.glyphs.store import Catalogue, Face, GlyphStore, Role, write_face
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.characters.lists import get_common_characters, select_unseen

SIZE = 128
BASE_SIZES = {"faces": 60, "trainer.images": 400, "scored": 50}


def build_linked_store(directory: Path, face_count: int) -> None:
    characters, glyph = get_common_characters(), np.full((SIZE, SIZE), 255, np.uint8)
    glyph[20:100, 60:68] = 0
    write_face(directory / "glyphs", (glyph for _ in characters))
    roles: list[Role] = ["content", "test"]
    roles += ["train"] * (face_count - 2)
    faces = [
        Face(name=str(index), role=role, characters=characters, digest="", file=str(index))
        for index, role in enumerate(roles)
    ]
    for face in faces:
        (directory / face.file).hardlink_to(directory / "glyphs")
    catalogue = Catalogue(
        name="linked",
        size=SIZE,
        characters=characters,
        unseen=select_unseen(characters),
        faces=faces,
        decompositions=get_decompositions(characters),
    )
    GlyphStore.finish(directory, catalogue)


def main() -> None:
    for scaled in ({}, *({name: 10 * value} for name, value in BASE_SIZES.items())):
        sizes = BASE_SIZES | scaled
        with TemporaryDirectory() as directory:
            build_linked_store(Path(directory), sizes["faces"])
            options = ["model=fsfont", "model.width=4", "preset=smoke", "metrics=l1,ssim", "data=store"]
            options += [f"{name}={value}" for name, value in sizes.items() if name != "faces"]
            options += [f"data.path={directory}", f"results={directory}/runs", "trainer.compile=false"]
            devnull = subprocess.DEVNULL
            process = subprocess.Popen(
                [sys.executable, "-m", "fontbench", "run", *options], stdout=devnull, stderr=devnull
            )
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("the run failed")
        print(json.dumps(sizes | {"peak_mb": usage.ru_maxrss // 1000}), flush=True)


if __name__ == "__main__":
    main()
