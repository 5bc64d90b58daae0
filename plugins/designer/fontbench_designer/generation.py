"""Adapts a generator to the user's glyphs. Then generates each character, traces it and checks it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import batched
from typing import Any

import torch

from fontbench.glyphs.ocr import OcrModel
from fontbench.glyphs.store import Pixels
from fontbench.glyphs.tensors import to_tensor
from fontbench.inference.generation import adapt_generator, generate_glyphs
from fontbench.methods import Generator, References
from fontbench.runtime.device import Hardware
from fontbench_designer.font.topology import find_topology_error
from fontbench_designer.font.tracing import Contour, trace_glyph
from fontbench_designer.input.user_glyphs import UserGlyphs
from fontbench_redraw.method import Redraw

BATCH_SIZE = 32
OCR_INPUT_WIDTHS = 48, 96  # the narrower is faster; the wider rereads what it gets wrong
MAX_WORKER_COUNT = 4  # more would wait for the GIL


@dataclass
class GeneratedGlyphs:
    outlines: dict[str, list[Contour]] = field(default_factory=dict)
    blank: list[str] = field(default_factory=list)
    suspects: dict[str, str] = field(default_factory=dict)  # character -> why the user should check it

    def update(self, other: GeneratedGlyphs) -> None:
        self.outlines |= other.outlines
        self.blank += other.blank
        self.suspects |= other.suspects


@dataclass(frozen=True)
class TunedGenerator:
    """A generator with its state for one font, which can generate more characters at any time."""

    generator: Generator[Any]
    state: object
    hardware: Hardware


def tune_generator(
    generator: Generator[Any],
    user_glyphs: UserGlyphs,
    hardware: Hardware,
    on_draft: Callable[[TunedGenerator], None] = lambda _: None,
    on_progress: Callable[[float], None] = lambda _: None,
) -> TunedGenerator:
    """Only Redraw calls `on_draft`, before it is fine-tuned, and `on_progress`, with values up to 1."""
    images = to_tensor(user_glyphs.render_references(generator.context.size), hardware.device)
    references = References(user_glyphs.reference_characters, images)
    if not isinstance(generator, Redraw):
        return TunedGenerator(generator, adapt_generator(generator, references, hardware), hardware)
    with torch.no_grad(), hardware.autocast():
        draft = generator.fit_style(references)
    on_draft(TunedGenerator(generator, draft, hardware))
    with torch.no_grad(), hardware.autocast():
        return TunedGenerator(generator, generator.tune_renderer(draft, references, on_progress), hardware)


def generate_outlines(
    tuned: TunedGenerator, characters: str, advance: Callable[[int], None]
) -> GeneratedGlyphs:
    """Calls `advance` with the size of each finished batch."""
    thread_count = torch.get_num_threads()
    # Most of Redraw's operations are too small for intra-op threads. Other methods may draw random numbers.
    worker_count = min(thread_count, MAX_WORKER_COUNT) if isinstance(tuned.generator, Redraw) else 1
    generated = GeneratedGlyphs()
    ocr_models = [OcrModel(thread_count // worker_count, width) for width in OCR_INPUT_WIDTHS]

    def process_batch(batch: str) -> GeneratedGlyphs:
        images = generate_glyphs(tuned.generator, tuned.state, batch, tuned.hardware)
        return _trace_and_check(batch, images, ocr_models)

    batches = map("".join, batched(characters, BATCH_SIZE, strict=False))
    with _create_thread_pool(worker_count) as pool:
        for result in pool.map(process_batch, batches, buffersize=2 * worker_count):
            generated.update(result)
            advance(len(result.outlines) + len(result.blank))
    return generated


@contextmanager
def _create_thread_pool(worker_count: int) -> Iterator[ThreadPoolExecutor]:
    """Its workers share PyTorch's intra-op threads."""
    thread_count = torch.get_num_threads()
    pool = ThreadPoolExecutor(worker_count, "", torch.set_num_threads, (thread_count // worker_count,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(thread_count)  # the workers have changed the default of later threads


def _find_ocr_errors(characters: str, images: Pixels, models: Sequence[OcrModel]) -> dict[str, str]:
    """The characters that every model misreads, each with the last model's prediction."""
    errors = {index: "" for index, character in enumerate(characters) if character in models[0].alphabet}
    for model in models:
        readings = zip(errors, model.read(images[list(errors)]) if errors else [], strict=True)
        errors = {index: text for index, (text, _) in readings if text != characters[index]}
    return {characters[index]: text for index, text in errors.items()}


def _trace_and_check(characters: str, images: Pixels, ocr_models: Sequence[OcrModel]) -> GeneratedGlyphs:
    generated, ocr_errors = GeneratedGlyphs(), _find_ocr_errors(characters, images, ocr_models)
    for character, image in zip(characters, images, strict=True):
        if not (contours := trace_glyph(image)):
            generated.blank.append(character)
            continue
        generated.outlines[character] = contours
        if error := find_topology_error(character, contours):
            generated.suspects[character] = error
        elif character in ocr_errors:
            generated.suspects[character] = f"→ {ocr_errors[character] or '?'}"
    return generated
