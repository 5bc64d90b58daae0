"""Rendering at 128 px on one core, against a plain Pillow loop that rasterises each glyph and saves a PNG.

Ours includes opening the font, hashing every outline and writing the store. Arguments are passed on as
`data.mirror`.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from fontbench_datasets import faces
from fontbench_datasets.characters.lists import get_common_characters
from fontbench_datasets.corpus.archives import fetch_archive, read_members
from fontbench_datasets.corpus.manifest import load_corpus_faces
from fontbench_datasets.fonts.font_file import FontSource
from fontbench_datasets.fonts.render import EM, FaceRenderer

FACES, SIZE = ("arphic-kaiti-gb", "wqy-microhei", "mplus1-black", "zcool-kuaile", "ma-shan-zheng"), 128


def render_with_pillow(paths: list[Path], directory: Path) -> int:
    remaining = set(get_common_characters())
    for path in paths:
        font = ImageFont.truetype(path, SIZE * EM)
        for character in remaining & set(map(chr, TTFont(path, fontNumber=0).getBestCmap())):
            image = Image.new("L", (SIZE, SIZE), 255)
            ImageDraw.Draw(image).text((SIZE / 2, SIZE / 2), character, 0, font, "mm")
            image.save(directory / f"{ord(character):X}.png")
            remaining.remove(character)
    return len(get_common_characters()) - len(remaining)


def render_with_fontbench(paths: list[Path], directory: Path) -> int:
    renderer = FaceRenderer([FontSource(path) for path in paths], get_common_characters())
    return len(faces.write_rendered_face(directory, "face", renderer.render_glyphs(SIZE)).characters)


def main() -> None:
    for face in (face for face in load_corpus_faces() if face.name in FACES):
        with TemporaryDirectory() as directory:
            paths = []
            for name, data in read_members(fetch_archive(face.archive, sys.argv[1:]), [face.member]):
                paths.append(Path(directory, Path(name).name))
                paths[-1].write_bytes(data)
            speeds = {}
            for label, render in (("plain", render_with_pillow), ("ours", render_with_fontbench)):
                started = time.perf_counter()
                speeds[label] = round(render(paths, Path(directory)) / (time.perf_counter() - started))
        ratio = round(speeds["ours"] / speeds["plain"], 1)
        print(
            json.dumps({"face": face.name, "format": paths[0].suffix, "glyphs_per_s": speeds, "ratio": ratio})
        )


if __name__ == "__main__":
    main()
