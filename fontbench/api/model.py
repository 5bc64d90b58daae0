"""`fontbench.load_model`."""

import logging
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from fontbench.errors import UserError, format_truncated_list

if TYPE_CHECKING:
    from PIL import Image

    from fontbench.api.images import ImageLike
    from fontbench.glyphs.store import Pixels
    from fontbench.runs.loading import StoredRun
    from fontbench.runtime.device import Hardware
    from fontbench_datasets.skeletons.content_font import CreditedGenerator

log = logging.getLogger(__name__)


def load_model(
    source: str | Path,
    options: Mapping[str, object] | None = None,
    *,
    content: str | Path | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Model:
    """Loads shipped weights by name, or the directory of a run or of exported weights.

    `options` are those of `fontbench evaluate`, such as `{"model.steps": 5, "generation.seed": 1}`.
    `content` is a font for the characters that the model has no content glyph for.
    """
    from fontbench.config.options_file import format_options
    from fontbench.runs.loading import load_run
    from fontbench.runtime.device import Hardware

    run = load_run(source, format_options(options or {}))
    content_path = None if content is None else Path(content).expanduser().resolve()
    return Model(run, content_path, Hardware.select(device, precision))


class Model:
    """A trained generator. `load_model` makes one."""

    def __init__(self, run: StoredRun, content_path: Path | None, hardware: Hardware) -> None:
        self._run, self._content_path, self._hardware = run, content_path, hardware
        self._known_characters = ""
        self._loaded = self._load_generator()
        self.name: str = run.settings.model_name
        self.size: int = self._loaded.generator.context.size  # of its images, in pixels
        self.reference_characters: str = run.benchmark.protocol.reference_set  # those it reads from a font

    def __repr__(self) -> str:
        return f"<fontbench.Model {self.name}, {self.size} px, on {self._hardware}>"

    def generate(
        self, references: Mapping[str, ImageLike] | str | Path, text: str, *, background: str | None = None
    ) -> dict[str, Image.Image]:
        """Each distinct character of `text` as an 8-bit image, black on white, in the references' style.

        `references` are images by character, a directory of images named like 永.png, or a font file.
        A character without a content glyph is omitted, with a warning.
        """
        from PIL import Image

        from fontbench.glyphs.tensors import to_tensor
        from fontbench.inference.generation import adapt_generator, generate_glyphs
        from fontbench.methods import References
        from fontbench_datasets.characters.lists import extract_characters

        requested = extract_characters(text)
        reference_characters, pixels = self._read_references(references, background)
        if new_characters := set(requested + reference_characters) - set(self._known_characters):
            self._known_characters += "".join(sorted(new_characters))
            self._loaded = self._load_generator()
        generator, hardware = self._loaded.generator, self._hardware
        characters = "".join(c for c in requested if c in self._loaded.characters)
        if missing := [character for character in requested if character not in characters]:
            message = f"no content glyph for {format_truncated_list(missing)}; give load_model content=FONT"
            if not characters:
                raise UserError(message)
            log.warning("%s", message)
        inputs = References(reference_characters, to_tensor(pixels, hardware.device))
        glyphs = generate_glyphs(
            generator, adapt_generator(generator, inputs, hardware), characters, hardware
        )
        return dict(zip(characters, map(Image.fromarray, glyphs), strict=True))

    def _load_generator(self) -> CreditedGenerator:
        from fontbench_datasets.skeletons.content_font import load_extended_generator

        return load_extended_generator(self._run, self._known_characters, self._content_path, self._hardware)

    def _read_references(
        self, references: Mapping[str, ImageLike] | str | Path, background: str | None
    ) -> tuple[str, Pixels]:
        from fontbench.api.images import read_images

        if isinstance(references, str | Path) and not (path := Path(references).expanduser()).is_dir():
            return self._render_references(path)
        if not isinstance(references, Mapping | str | Path):
            raise UserError('references need their characters, as in {"永": image}')
        images = read_images(references, "references", background)
        return images.characters or "", images.to_pixels(self.size)

    def _render_references(self, path: Path) -> tuple[str, Pixels]:
        """The reference characters. Other characters of their script replace those that the font lacks."""
        import numpy as np

        from fontbench_datasets.fonts.font_file import SUFFIXES, FontFile, FontSource, translate_font_errors
        from fontbench_datasets.fonts.render import FaceRenderer

        if path.suffix.lower() not in SUFFIXES or not path.is_file():
            raise UserError(f"references={path} is neither a directory of images nor a font file")
        with translate_font_errors(path):
            mapped = FontFile(FontSource(path)).glyph_ids
        seen = self._loaded.generator.context.seen
        ideographs = sorted(c for c in mapped if unicodedata.name(c, "").startswith("CJK UNIFIED"))
        candidates = [
            c for c in dict.fromkeys([*self.reference_characters, *seen, *ideographs]) if c in mapped
        ]
        selected = "".join(candidates[: len(self.reference_characters)])
        glyphs = {
            g.character: g.pixels for g in FaceRenderer([FontSource(path)], selected).render_glyphs(self.size)
        }
        if not (characters := "".join(character for character in selected if character in glyphs)):
            raise UserError(f"{path} has no glyph of the model's script to use as a reference")
        return characters, np.stack([glyphs[character] for character in characters])
