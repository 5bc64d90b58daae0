"""The state behind the page: the user's glyphs, the tuned generator and the font."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fontbench.errors import UserError, describe_error, format_truncated_list
from fontbench.glyphs.store import Pixels
from fontbench_designer.config import GenerateConfig
from fontbench_designer.font.metrics import is_full_width_letter
from fontbench_designer.font.name_table import select_family_name
from fontbench_designer.font.truetype import serialize_font
from fontbench_designer.generation import GeneratedGlyphs, TunedGenerator, generate_outlines, tune_generator
from fontbench_designer.input.images import MAX_GLYPH_COUNT, GlyphImages
from fontbench_designer.input.name_check import find_misnamed_glyphs
from fontbench_designer.input.user_glyphs import UserGlyphs, normalize_drawn_glyphs
from fontbench_designer.pipeline import FontPlan, assemble_font, plan_font
from fontbench_designer.proof import SAMPLE_TEXT

type Upload = tuple[str, bytes]  # a file's name and content
type ProgressCallback = Callable[[str, float], None]  # a stage's description and its finished fraction

DEFAULT_FAMILY, DRAFT_GLYPH_COUNT = "My Hand", 64


@dataclass(frozen=True)
class BuiltFont:
    plan: FontPlan
    tuned: TunedGenerator
    generated: GeneratedGlyphs
    data: bytes


class FontProject:
    """One thread at a time may call its methods. Others may read its attributes, which are never mutated."""

    def __init__(self, report_progress: ProgressCallback) -> None:
        self._report_progress = report_progress
        self.images: dict[str, Pixels] = {}
        self.misnamed: dict[str, str] = {}  # character -> what the OCR model reads
        self.skipped: list[str] = []  # files of the last upload, each with the cause
        self.user_glyphs: UserGlyphs | None = None
        self.draft: BuiltFont | None = None  # a few glyphs before fine-tuning, while `generate_font` runs
        self.font: BuiltFont | None = None

    def add_files(self, uploads: Sequence[Upload]) -> None:
        """Their glyphs replace earlier ones. A bad file does not stop the others."""
        added = GlyphImages()
        for index, (name, data) in enumerate(uploads):
            self._report_progress(f"Reading file {index + 1} of {len(uploads)}", index / len(uploads))
            with TemporaryDirectory() as directory:
                path = Path(directory, Path(name).name)
                try:
                    path.write_bytes(data)
                    added.add_file(path)
                except (UserError, OSError) as error:
                    added.skipped.append(describe_error(error).replace(str(path), path.name))
            if len(self.images | added.glyphs) > MAX_GLYPH_COUNT:
                raise UserError(f"{name} exceeds the limit of {MAX_GLYPH_COUNT:,} glyphs")
        if added.glyphs:
            misnamed = {c: text for c, text in self.misnamed.items() if c not in added.glyphs}
            self._set_images(self.images | added.glyphs, misnamed | find_misnamed_glyphs(added.from_files))
        self.skipped = added.skipped

    def replace_glyph(self, character: str, upload: Upload) -> None:
        """`upload` is an image of `character`, under any name."""
        self.add_files([(f"U+{ord(character):04X}{Path(upload[0]).suffix}", upload[1])])

    def drop_glyphs(self, characters: str) -> None:
        """The font gets generated glyphs in their place."""
        if unknown := [character for character in characters if character not in self.images]:
            raise UserError(f"you have supplied no glyph of {format_truncated_list(unknown, 20)}")
        if not (images := {c: image for c, image in self.images.items() if c not in characters}):
            raise UserError("a font needs at least one glyph of yours; upload another first, or start over")
        self._set_images(images, {c: text for c, text in self.misnamed.items() if c in images})

    def generate_font(self, config: GenerateConfig, requested: str) -> None:
        """The stages of `pipeline.generate_font`, with a draft before fine-tuning."""
        if not (user_glyphs := self.user_glyphs):
            raise UserError("upload your glyphs first")
        self._report_progress("Measuring your handwriting", 0)
        plan = plan_font(config, user_glyphs, requested, Path(f"{DEFAULT_FAMILY}.ttf"))
        if not plan.characters:
            raise UserError("there is nothing to generate; request Chinese characters that you did not write")

        def build_draft(untuned: TunedGenerator) -> None:
            sample_first = sorted(plan.characters, key=lambda character: character not in SAMPLE_TEXT)
            self.draft = self._build_font(plan, untuned, user_glyphs, sample_first[:DRAFT_GLYPH_COUNT])

        def report_tuning(fraction: float) -> None:
            self._report_progress("Learning your pen", fraction)

        try:
            generator = plan.model.generator
            tuned = tune_generator(generator, user_glyphs, plan.hardware, build_draft, report_tuning)
            self.font = self._build_font(plan, tuned, user_glyphs, plan.characters)
        finally:
            self.draft = None

    def rename_font(self, name: str) -> None:
        if (font := self.font) and self.user_glyphs:
            name_info = font.plan.name_info
            family = select_family_name(name, DEFAULT_FAMILY, name_info.credits, None)
            plan = replace(font.plan, name_info=replace(name_info, family=family))
            self.font = self._build_font(plan, font.tuned, self.user_glyphs, "", font.generated)

    def _set_images(self, images: dict[str, Pixels], misnamed: dict[str, str]) -> None:
        """Also updates the font, without tuning again."""
        self._report_progress("Centring and tracing your glyphs", 0)
        user_glyphs = normalize_drawn_glyphs(images, misnamed)
        if font := self.font:
            dropped = filter(is_full_width_letter, self.images.keys() - images.keys())
            missing = sorted(font.plan.model.characters.intersection(dropped))
            self.font = self._build_font(font.plan, font.tuned, user_glyphs, missing, font.generated)
        self.images, self.misnamed, self.user_glyphs = images, misnamed, user_glyphs

    def _build_font(
        self,
        plan: FontPlan,
        tuned: TunedGenerator,
        user_glyphs: UserGlyphs,
        characters: Sequence[str],
        existing: GeneratedGlyphs | None = None,
    ) -> BuiltFont:
        """With the `existing` glyphs, and `characters` newly generated."""
        generated, finished_count = GeneratedGlyphs(), 0

        def advance(count: int) -> None:
            nonlocal finished_count
            finished_count += count
            description = f"Generating glyphs: {finished_count:,} of {len(characters):,}"
            self._report_progress(description, finished_count / len(characters))

        if existing:
            generated.update(existing)
        if characters:
            generated.update(generate_outlines(tuned, "".join(characters), advance))
        self._report_progress("Building the font", 1)
        return BuiltFont(plan, tuned, generated, serialize_font(assemble_font(plan, user_glyphs, generated)))
