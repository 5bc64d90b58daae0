"""Builds the context that the protocol allows a generator, and generates glyphs in batches."""

from collections.abc import Iterator, Sequence
from inspect import unwrap
from itertools import groupby
from typing import Any

import numpy as np
import torch

from fontbench.config.schema import RecipeConfig
from fontbench.errors import FontbenchError
from fontbench.glyphs.store import Pixels
from fontbench.glyphs.tensors import to_pixels, to_tensor
from fontbench.methods import Context, Generator, References
from fontbench.methods.context import ContentFont
from fontbench.plugins import GeneratorEntry
from fontbench.protocol.benchmark import Benchmark, Task
from fontbench.runtime.device import Hardware, get_inference_batch_size


def build_context(
    benchmark: Benchmark,
    entry: GeneratorEntry,
    recipe: RecipeConfig,
    device: torch.device,
    *,
    training: bool,
    seed: int = 0,
) -> Context:
    """For training, every face in it lacks the unseen characters, and so does the content font."""
    content, faces = benchmark.content, benchmark.get_training_faces() if entry.reads_training_faces else []
    if training:
        content = content.restrict_to(set(benchmark.protocol.seen))
    else:
        faces = [benchmark.store.faces[face.name] for face in faces]
    return Context(
        size=benchmark.protocol.size,
        device=device,
        content=ContentFont(content, (recipe.content or entry.content) == "centre_line", device),
        trees=benchmark.trees,
        seen=benchmark.protocol.seen,
        reference_set=benchmark.protocol.reference_set,
        mapping=benchmark.store.catalogue.mapping,
        training_faces=faces,
        pretrained_losses=recipe.pretrained,
        seed=seed,
    )


def load_references(benchmark: Benchmark, face: str, device: torch.device | str = "cpu") -> References:
    characters, pixels = benchmark.read_references(face)
    return References(characters, to_tensor(pixels, device))


def generate_tasks(
    generator: Generator[Any], benchmark: Benchmark, tasks: Sequence[Task], hardware: Hardware
) -> Iterator[tuple[Task, Pixels]]:
    """Each task's glyphs in 8 bits. The generator adapts once to each face."""
    for face, face_tasks in groupby(tasks, lambda task: task.face):
        state = adapt_generator(generator, load_references(benchmark, face, hardware.device), hardware)
        for task in face_tasks:
            yield task, generate_glyphs(generator, state, task.characters, hardware)


def adapt_generator(generator: Generator[Any], references: References, hardware: Hardware) -> object:
    torch.manual_seed(generator.context.seed)  # a face's glyphs must not depend on the faces before it
    with torch.no_grad(), hardware.autocast():
        return generator.adapt(references)


def generate_glyphs(generator: Generator[Any], state: object, characters: str, hardware: Hardware) -> Pixels:
    size = generator.context.size
    batch_size = get_inference_batch_size(hardware.device, size)
    pixels = np.empty((len(characters), size, size), np.uint8)
    for start in range(0, len(characters), batch_size):
        batch = characters[start : start + batch_size]
        with torch.no_grad(), hardware.autocast():
            images = generator.generate(state, batch)
        expected_shape = (len(batch), 1, size, size)
        if not isinstance(images, torch.Tensor) or images.shape != expected_shape:
            actual = tuple(images.shape) if isinstance(images, torch.Tensor) else type(images).__name__
            raise FontbenchError(
                f"{describe_generate(generator)} returned {actual}; "
                f"it must return a tensor of shape {expected_shape}"
            )
        if not ((images >= -0.01) & (images <= 1.01)).all():
            raise FontbenchError(f"{describe_generate(generator)} returned NaN or values outside [0, 1]")
        pixels[start : start + batch_size] = to_pixels(images)
    return pixels


def describe_generate(generator: Generator[Any]) -> str:
    """The name, file and line of the generator's `generate`, for an error message."""
    code = unwrap(generator.generate).__code__
    return f"{type(generator).__name__}.generate ({code.co_filename}:{code.co_firstlineno})"
