"""Times one method's training and generation, through the code that `fontbench run` uses."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from PIL import Image

from fontbench.glyphs.store import GlyphStore, write_face
from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.generation import generate_tasks
from fontbench.runs.training import build_train_state
from fontbench.runtime.device import get_inference_batch_size

TRAINING_FACE_COUNT = 12
GLYPHS_PER_FONT = 1000


def build_resized_store(store: GlyphStore, size: int, directory: Path) -> GlyphStore:
    """A few faces at another size. Speed depends on the size of glyphs, and not on their sharpness."""
    selected = [
        store.get_faces("content")[0],
        store.get_faces("test")[0],
        *store.get_faces("train")[:TRAINING_FACE_COUNT],
    ]
    for face in selected:
        images = map(Image.fromarray, face.read(face.characters))
        write_face(
            directory / face.path.name,
            (np.asarray(image.resize((size, size), Image.Resampling.BILINEAR)) for image in images),
        )
    names = {face.name for face in selected}
    faces = [face for face in store.catalogue.faces if face.name in names]
    return GlyphStore.finish(directory, msgspec.structs.replace(store.catalogue, size=size, faces=faces))


def _measure_seconds(function: Callable[[], object], device: torch.device) -> float:
    started = time.perf_counter()
    function()
    if device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter() - started


def time_generation(
    factory: GeneratorFactory, max_glyph_count: int, timeout: float, scored_count: int
) -> dict[str, float]:
    """Whole fonts, `adapt` included, up to `max_glyph_count` glyphs or `timeout` seconds.

    A first batch is timed apart and extends `timeout`, so that a slow `adapt` leaves time to generate.
    The generator is compiled if a run that generates `scored_count` glyphs would compile it.
    """
    benchmark, hardware = factory.benchmark, factory.hardware
    generator = factory.build_for_inference(scored_count)
    task = benchmark.get_tasks("test")[0]
    characters = benchmark.store.faces[task.face].filter_available(benchmark.content.characters)
    batch_size, glyph_count = get_inference_batch_size(hardware.device, factory.context.size), 0
    warm_up = [replace(task, characters=characters[-batch_size:])]
    start_up_seconds = _measure_seconds(
        lambda: list(generate_tasks(generator, benchmark, warm_up, hardware)), hardware.device
    )
    started = time.perf_counter()
    deadline = started + timeout + start_up_seconds
    while glyph_count < max_glyph_count and time.perf_counter() < deadline:
        font = characters[: min(GLYPHS_PER_FONT, max_glyph_count - glyph_count)]
        tasks = [
            replace(task, characters="".join(batch)) for batch in batched(font, batch_size, strict=False)
        ]
        for _, pixels in generate_tasks(generator, benchmark, tasks, hardware):
            glyph_count += len(pixels)
            if time.perf_counter() >= deadline:
                break
    return {
        "generate_glyphs_per_s": glyph_count / (time.perf_counter() - started),
        "generated_glyphs": glyph_count,
        "generate_start_up_s": start_up_seconds,
    }


def time_training(factory: GeneratorFactory, step_count: int) -> dict[str, float]:
    """A run's recipe and phases shrunk to `step_count` steps, taken twice: the first pass is the warm-up."""
    state, device = build_train_state(factory, step_count), factory.hardware.device
    host_seconds: dict[str, float] = defaultdict(float)

    def run_all_steps() -> None:
        state.completed_steps = 0
        while state.completed_steps < state.step_schedule.steps:
            state.step()

    def add_timer(name: str) -> None:
        function = getattr(state.model, name)

        def call_timed(*args: Any) -> Any:
            started = time.perf_counter()
            result = function(*args)
            host_seconds[name] += time.perf_counter() - started
            return result

        setattr(state.model, name, call_timed)

    first_pass_seconds = _measure_seconds(run_all_steps, device)
    add_timer("begin_phase")
    add_timer("sample")
    seconds = _measure_seconds(run_all_steps, device) - host_seconds["begin_phase"]
    return {
        "train_images_per_s": state.step_schedule.images / seconds,
        "train_start_up_s": max(0, first_pass_seconds - seconds),
        "data_share": host_seconds["sample"] / seconds,
    }
