"""A whole font from one simulated photo of a template page, filled with a real face as the handwriting.

python benchmarks/making_a_font.py OUTPUT_DIRECTORY FONT_FILE [MORE_SLICES_OF_IT ...]

It writes the photo, the font and an image of a paragraph into OUTPUT_DIRECTORY.
"""

import os
import resource
import subprocess
import sys
import time
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fontbench.glyphs.grid import write_png
from fontbench.inference.generation import generate_glyphs
from fontbench.runtime.device import Hardware
from fontbench_datasets.characters.lists import get_characters_by_frequency
from fontbench_datasets.fonts.font_file import FontSource
from fontbench_datasets.fonts.render import EM, FaceRenderer
from fontbench_designer.bundled_generator import load_default_generator
from fontbench_designer.config import GenerateConfig
from fontbench_designer.font.metrics import FontMetrics
from fontbench_designer.font.name_table import NameTableInfo
from fontbench_designer.font.tracing import trace_glyph
from fontbench_designer.font.truetype import build_font, serialize_font
from fontbench_designer.generation import tune_generator
from fontbench_designer.input.coverage import select_covering_characters
from fontbench_designer.input.user_glyphs import read_user_glyphs
from fontbench_designer.proof import SAMPLE_TEXT

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.photos import (
    compute_iou,
    count_segments,
    fill_template_page,
    rasterize_font_glyph,
    simulate_photo,
)

COLUMN_COUNT, FONT_SIZE = 21, 52


def run_fontbench(*arguments):
    environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    subprocess.run(
        [sys.executable, "-m", "fontbench", *arguments, "replace=true"], check=True, env=environment
    )


def print_tracing_statistics(photo):
    hardware, user_glyphs = Hardware.select(), read_user_glyphs(photo)
    sample = get_characters_by_frequency()[::19]
    generator = load_default_generator(GenerateConfig(), user_glyphs, sample, None, hardware).generator
    state = tune_generator(generator, user_glyphs, hardware).state
    images = dict(zip(sample, generate_glyphs(generator, state, sample, hardware), strict=True))
    glyphs = {
        character: FontMetrics().build_glyph(character, trace_glyph(image))
        for character, image in images.items()
    }
    font = serialize_font(build_font(glyphs, glyphs[sample[0]], NameTableInfo("Traced", [])))
    ious = [compute_iou(rasterize_font_glyph(BytesIO(font), c, 128), image) for c, image in images.items()]
    print(f"{len(sample)} glyphs rasterised again: mean IoU {np.mean(ious):.3f}, lowest {min(ious):.3f}")
    print(f"median segments: {np.median([count_segments(glyph) for glyph in glyphs.values()]):.0f}")


def write_comparison(output_directory, photo, ground_truth):
    page = Image.new("RGB", (400 + COLUMN_COUNT * FONT_SIZE + 30, 540), "white")
    thumbnail = photo.copy()
    thumbnail.thumbnail((370, 500))
    page.paste(thumbnail, (10, 34))
    canvas, font = ImageDraw.Draw(page), ImageFont.truetype(output_directory / "Generated.ttf", FONT_SIZE)
    captions = {
        (10, 8): "The photo",
        (400, 8): "The font made from it",
        (400, 312): "The real face, for comparison",
    }
    for position, caption in captions.items():
        canvas.text(position, caption, "#66615a", ImageFont.load_default(17))
    glyph_size = round(FONT_SIZE / EM)
    for index, character in enumerate(SAMPLE_TEXT[: 4 * COLUMN_COUNT]):
        row, column = divmod(index, COLUMN_COUNT)
        canvas.text((400 + column * FONT_SIZE, 86 + row * 64), character, "black", font, "ls")
        if row < 3 and character in ground_truth:
            ink = Image.fromarray(255 - ground_truth[character]).resize(
                (glyph_size, glyph_size), Image.Resampling.BOX
            )
            page.paste(
                "black", (400 + column * FONT_SIZE - (glyph_size - FONT_SIZE) // 2, 340 + row * 64), ink
            )
    write_png(output_directory / "paragraph.png", page.quantize(64))


def main(output_directory, *files):
    output_directory, characters = (
        Path(output_directory),
        select_covering_characters(100, get_characters_by_frequency()),
    )
    renderer = FaceRenderer([FontSource(Path(file)) for file in files], characters + SAMPLE_TEXT)
    ground_truth = {glyph.character: glyph.pixels for glyph in renderer.render_glyphs(256)}
    run_fontbench("template", f"out={output_directory / 'template.pdf'}")
    cells = {index: ground_truth[c] for index, c in enumerate(characters) if c in ground_truth}
    photo = simulate_photo(fill_template_page(output_directory / "template.pdf", cells))
    photo.save(output_directory / "photo.jpg", quality=85)
    start_time = time.perf_counter()
    run_fontbench(
        "generate",
        f"references={output_directory / 'photo.jpg'}",
        f"out={output_directory / 'Generated.ttf'}",
    )
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    print(f"generate: {time.perf_counter() - start_time:.0f} s, {megabytes:,.0f} MB")
    write_comparison(output_directory, photo, ground_truth)
    print_tracing_statistics(output_directory / "photo.jpg")


if __name__ == "__main__":
    main(*sys.argv[1:])
