"""A trained run, loaded to generate any text in the faces of its data set."""

import logging
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from fontbench.config.generation import list_generation_changes
from fontbench.errors import UserError, format_truncated_list, make_unknown_name_error
from fontbench.glyphs.store import Pixels
from fontbench.inference.generation import adapt_generator, generate_glyphs, load_references
from fontbench.methods import Lookup
from fontbench.runs.loading import load_run
from fontbench.runtime.device import Hardware
from fontbench_datasets.fonts.punctuation import PUNCTUATION_CURVES, estimate_pen_width, rasterize_curves
from fontbench_datasets.skeletons.content_font import load_extended_generator

log = logging.getLogger(__name__)


class LoadedRun:
    def __init__(
        self,
        source: str | Path,
        characters: str,
        hardware: Hardware,
        content_path: Path | None = None,
        reference_count: int | None = None,
    ) -> None:
        stored_run = load_run(source, {})
        self.directory, settings, benchmark = stored_run
        self.benchmark, self.hardware = benchmark.with_references(reference_count), hardware
        model = load_extended_generator(stored_run, characters, content_path, hardware, keep_data_size=True)
        self.generator = model.generator
        self.characters = "".join(c for c in characters if c in model.characters)
        self.missing_characters = "".join(c for c in characters if c not in model.characters)
        variant = [*settings.changes, *list_generation_changes(settings)]
        self.name = " ".join([settings.model_name, *(c.removeprefix("model.") for c in variant)])
        self._cached_state: tuple[str, object] | None = None

    def report_missing_characters(self, *, ignore_punctuation: bool = False) -> None:
        """Raises if no character can be generated, and otherwise warns."""
        ignored = PUNCTUATION_CURVES if ignore_punctuation and self.characters else {}
        missing = [character for character in self.missing_characters if character not in ignored]
        message = (
            f"no content glyph for {format_truncated_list(missing, 30)}; "
            "name a font that has them with content="
        )
        if not self.characters:
            raise UserError(message)
        if missing:
            log.warning("%s", message)

    def select_faces(self, requested: list[str]) -> list[str]:
        """`requested` without duplicates or, if it is empty, the test faces."""
        store = self.benchmark.store
        for name in requested:
            if name not in store.faces:
                raise make_unknown_name_error("font", name, store.faces)
        if not (faces := requested or [face.name for face in store.get_faces("test")]):
            raise UserError(
                f"this data set has no test faces; name some of {format_truncated_list(store.faces)}"
            )
        return list(dict.fromkeys(faces))

    def adapt_to_face(self, face: str) -> object:
        """The generator's state for `face`. The most recent one is cached."""
        if self._cached_state is None or self._cached_state[0] != face:
            references = load_references(self.benchmark, face, self.hardware.device)
            self._cached_state = face, adapt_generator(self.generator, references, self.hardware)
        return self._cached_state[1]

    def generate_glyphs(self, face: str, characters: str) -> Pixels:
        return generate_glyphs(self.generator, self.adapt_to_face(face), characters, self.hardware)

    def rasterize_punctuation(self, face: str) -> dict[str, Pixels]:
        """The punctuation that the run cannot generate, at the stroke width of the face's references."""
        if not (characters := [c for c in self.missing_characters if c in PUNCTUATION_CURVES]):
            return {}
        pen_width = estimate_pen_width(self.benchmark.read_references(face)[1])
        shape = (self.benchmark.protocol.size,) * 2
        images = {c: Image.fromarray(rasterize_curves(PUNCTUATION_CURVES[c], pen_width)) for c in characters}
        return {c: np.asarray(image.resize(shape, Image.Resampling.BOX)) for c, image in images.items()}

    def get_lookup(self, face: str, character: str) -> Lookup | None:
        with torch.no_grad(), self.hardware.autocast():
            return self.generator.lookup(self.adapt_to_face(face), character)

    def read_content(self, character: str) -> Pixels:
        return self.generator.context.content.glyphs.read(character)[0]

    def read_ground_truth(self, face: str, character: str) -> Pixels | None:
        glyphs = self.benchmark.store.faces[face]
        return glyphs.read(character)[0] if character in glyphs else None
