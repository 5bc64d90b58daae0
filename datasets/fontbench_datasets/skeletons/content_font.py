"""Extends a run's content font, so that its generator accepts characters outside its data set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fontbench.glyphs.store import FaceGlyphs, InMemoryFace, Pixels
from fontbench.inference.factory import GeneratorFactory
from fontbench.methods import Generator
from fontbench.methods.context import ContentFont
from fontbench.plugins.registry import get_registry
from fontbench.protocol.components import ComponentTrees
from fontbench.runs.contamination import read_training_sets
from fontbench.runs.directory import is_exported
from fontbench.runs.loading import StoredRun
from fontbench.runtime.device import Hardware
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.fonts.content_file import open_content_file
from fontbench_datasets.fonts.credits import Credit
from fontbench_datasets.skeletons.bundled import get_credit, load_content_skeletons
from fontbench_datasets.skeletons.training_context import restore_training_context


@dataclass(frozen=True)
class CreditedGenerator:
    generator: Generator[Any]
    characters: frozenset[str]  # all that it can generate
    credits: list[Credit]  # of the faces from which its glyphs derive


def _chain_faces(faces: Sequence[FaceGlyphs]) -> FaceGlyphs:
    """A face that reads each character from the first of `faces` that has it."""

    def read_glyph(character: str) -> Pixels:
        return next(face for face in faces if character in face).read(character)[0]

    characters = "".join(dict.fromkeys("".join(face.characters for face in faces)))
    return InMemoryFace(faces[0].name, Path(), faces[0].size, characters, read_glyph)


def load_extended_generator(
    run: StoredRun,
    characters: str,
    content_path: Path | None,
    hardware: Hardware,
    *,
    prefer_content: bool = False,
    keep_data_size: bool = False,
) -> CreditedGenerator:
    """Content glyphs come from the run's data set, then `content_path`, then the bundled skeletons.

    `prefer_content` puts `content_path` first. Exported weights run at their training size, unless
    `keep_data_size` asks for the size of the data set's faces.
    """
    run_directory, settings, benchmark = run
    factory = GeneratorFactory(get_registry().generators[settings.model_name], settings, benchmark, hardware)
    context, catalogue = factory.context, benchmark.store.catalogue
    if is_exported(run_directory) and (training_sets := read_training_sets(run_directory)):
        context = restore_training_context(context, training_sets[-1], resize=not keep_data_size)
    licences = defaultdict(str, {face.name: face.licence for face in catalogue.faces})
    own_face, uses_skeletons = context.content.glyphs, context.content.as_centre_lines
    missing = "".join(character for character in characters if character not in own_face)
    sources = [(own_face, get_credit(own_face.name, licences[own_face.name]))]
    if content_path and (from_file := characters if prefer_content else missing):
        file = open_content_file(content_path)
        sources.insert(0, (file.render_face(from_file, context.size), file.credit))
    if missing and uses_skeletons:
        skeletons = load_content_skeletons(context.size)
        sources.append((skeletons, get_credit(skeletons.name)))
    faces = [face for face, _ in sources]
    used = {next((index for index, face in enumerate(faces) if c in face), None) for c in characters}
    credits = [credit for index, (_, credit) in enumerate(sources) if index in used]
    credits += [get_credit(face.name, licences[face.name]) for face in context.training_faces]
    content = _chain_faces(faces)
    extended_context = replace(
        context,
        content=ContentFont(content, uses_skeletons, hardware.device),
        trees=ComponentTrees({**get_decompositions(characters), **context.trees.table}, context.seen),
    )
    generator, _ = factory.load_generator(run_directory, context=extended_context)
    return CreditedGenerator(generator, frozenset(content.characters), list(dict.fromkeys(credits)))
