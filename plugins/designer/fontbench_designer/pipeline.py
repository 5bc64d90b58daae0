"""The stages from the user's glyphs to a font file and its proof page. `generate_font` runs them in order."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from fontTools.ttLib import TTFont

from fontbench.errors import FontbenchError, UserError, format_truncated_list
from fontbench.files import write_bytes
from fontbench.glyphs.store import Pixels
from fontbench.runs.loading import load_run
from fontbench.runtime.device import Hardware
from fontbench.runtime.progress import track_progress
from fontbench_datasets.fonts.content_file import ContentFile, open_content_file
from fontbench_datasets.fonts.credits import UNKNOWN_LICENCE, find_licence_conflict
from fontbench_datasets.fonts.punctuation import NOTDEF_CURVES, estimate_pen_width, rasterize_curves
from fontbench_datasets.skeletons.bundled import SKELETON_SIZE
from fontbench_datasets.skeletons.content_font import CreditedGenerator, load_extended_generator
from fontbench_designer.bundled_generator import load_default_generator
from fontbench_designer.config import GenerateConfig
from fontbench_designer.font.completion import check_completable, complete_font
from fontbench_designer.font.embedding import check_modifiable, combine_fs_types
from fontbench_designer.font.glyph_set import add_built_in_glyphs, get_built_in_characters
from fontbench_designer.font.metrics import is_full_width, is_full_width_letter
from fontbench_designer.font.name_table import NameTableInfo, select_family_name
from fontbench_designer.font.pen import Pen, rasterize_content
from fontbench_designer.font.spacing import estimate_slant
from fontbench_designer.font.truetype import build_font, serialize_font
from fontbench_designer.font.ufo import write_ufo
from fontbench_designer.generation import GeneratedGlyphs, generate_outlines, tune_generator
from fontbench_designer.input.normalization import match_generated_size
from fontbench_designer.input.user_glyphs import UserGlyphs, read_user_glyphs
from fontbench_designer.proof import render_proof_page

log = logging.getLogger(__name__)
REGIONAL_PUNCTUATION = "，。、；：？！"  # centred in Taiwan and Hong Kong, and left-aligned elsewhere
MAX_VERTICAL_FORM_COUNT = 100


@dataclass(frozen=True)
class FontPlan:
    """The source of each requested glyph."""

    model: CreditedGenerator
    hardware: Hardware
    characters: str  # those that `model` is to generate
    pen: Pen
    content_images: dict[str, Pixels]  # letters and symbols of the content font, stroked with `pen`
    unavailable: str
    name_info: NameTableInfo


def generate_font(
    config: GenerateConfig, references_path: Path, requested: str, font_path: Path, proof_path: Path
) -> None:
    user_glyphs = read_user_glyphs(references_path)
    plan, generated = plan_font(config, user_glyphs, requested, font_path), GeneratedGlyphs()
    if plan.characters:
        log.info("Adapting to %d reference glyphs, on %s", len(user_glyphs.references), plan.hardware)
        with track_progress("Generating (glyphs)", len(plan.characters)) as advance:
            tuned = tune_generator(plan.model.generator, user_glyphs, plan.hardware)
            generated = generate_outlines(tuned, plan.characters, advance)
        _report_blank(generated)
    font = assemble_font(plan, user_glyphs, generated)
    font_data = write_font(font_path, font, user_glyphs)
    font_characters = "".join(map(chr, font.getBestCmap()))
    proof_page = render_proof_page(
        font_path, font_data, plan.name_info, user_glyphs, generated, plan.unavailable, font_characters
    )
    write_bytes(proof_path, proof_page)
    user_count, generated_count = len(user_glyphs.characters), len(generated.outlines)
    print(
        f"Wrote {font_path}: {user_count:,} glyphs of yours, {generated_count:,} generated, and "
        f"{len(font_characters) - user_count - generated_count:,} letters and signs in your pen."
    )
    print(f"Proof page: {proof_path} ({len(generated.suspects) + len(generated.blank):,} glyphs to check)")
    terms = " Those terms apply if you distribute the font, and are recorded in it."
    print(plan.name_info.attribution + (terms if plan.name_info.credits else ""))


def plan_font(config: GenerateConfig, user_glyphs: UserGlyphs, requested: str, font_path: Path) -> FontPlan:
    """Loads the generator, and raises every `UserError` before the slow stages. It writes nothing."""
    hardware, supplied = Hardware.select(config.device, config.precision), set(user_glyphs.characters)
    requested = "".join(character for character in requested if character not in supplied)
    _check_output_format(user_glyphs, font_path, requested)
    content = _open_content(config.content) if config.content else None
    candidates = "".join(c for c in requested if _is_for_model(c, user_glyphs, config))
    model = _load_generator(config, user_glyphs, candidates, content, hardware)
    characters = "".join(character for character in candidates if character in model.characters)
    name_info = _build_name_info(config, user_glyphs, font_path, model if characters else None, content)

    references = user_glyphs.render_references(SKELETON_SIZE)
    pen = Pen(estimate_pen_width(references), replace(user_glyphs.metrics, slant=estimate_slant(references)))
    built_in = get_built_in_characters(user_glyphs.base_font_characters)
    other_cases = set((requested + "".join(user_glyphs.outlines)).swapcase()) - built_in
    remaining = {*requested, *other_cases, *REGIONAL_PUNCTUATION} - supplied - set(characters)
    from_content = remaining if config.prefer == "content" else remaining - built_in
    content_images = rasterize_content(content.source, "".join(from_content), pen.width) if content else {}
    lacking = remaining - content_images.keys() - built_in
    if unavailable := "".join(character for character in requested if character in lacking):
        _report_unavailable(unavailable, config.content, is_fatal=unavailable == requested)
    return FontPlan(model, hardware, characters, pen, content_images, unavailable, name_info)


def assemble_font(plan: FontPlan, user_glyphs: UserGlyphs, generated: GeneratedGlyphs) -> TTFont:
    """`generated` may hold only a part of `plan.characters`. A glyph of `user_glyphs` takes precedence."""
    pen, base_font = plan.pen, user_glyphs.base_font
    outlines = match_generated_size(generated.outlines, user_glyphs.references) | user_glyphs.outlines
    glyphs = {c: pen.metrics.build_glyph(c, contours) for c, contours in outlines.items()}
    glyphs = add_built_in_glyphs(glyphs, plan.content_images, user_glyphs.base_font_characters, pen)
    if base_font:
        return complete_font(base_font, glyphs, pen.metrics, plan.name_info)
    return build_font(
        glyphs, pen.build_glyph("口", rasterize_curves(NOTDEF_CURVES, pen.width)), plan.name_info
    )


def write_font(path: Path, font: TTFont, user_glyphs: UserGlyphs) -> bytes:
    """In the format of the suffix of `path`. Returns the binary font, even for a UFO."""
    data = serialize_font(font, "woff2" if path.suffix.lower() == ".woff2" else None)
    if path.suffix.lower() == ".ufo":
        write_ufo(path, font, user_glyphs.base_font, user_glyphs.metrics)
    else:
        write_bytes(path, data)
    return data


def _check_output_format(user_glyphs: UserGlyphs, font_path: Path, requested: str) -> None:
    if user_glyphs.base_font:
        added = {*requested, *get_built_in_characters()} - set(user_glyphs.characters)
        check_completable(user_glyphs.base_font, font_path, len(added) + MAX_VERTICAL_FORM_COUNT)
    elif font_path.suffix.lower() == ".otf":
        raise UserError("a new font has TrueType outlines; end out= in .ttf, .woff2 or .ufo")


def _open_content(path: Path) -> ContentFile:
    content = open_content_file(path)
    check_modifiable(path, content.fs_type)
    if content.is_ambiguous:
        log.warning(
            "%s is a collection; using its first face, %s. Select another with content=%s#INDEX or #NAME",
            *(path, content.credit.name, path.name),
        )
    return content


def _is_for_model(character: str, user_glyphs: UserGlyphs, config: GenerateConfig) -> bool:
    """A model that adapts to ideographs distorts letters and digits, so the pen draws those."""
    if is_full_width_letter(character):
        return True
    has_letter_references = not any(map(is_full_width, user_glyphs.references))
    return has_letter_references and character.isalnum() and bool(config.run or not character.isascii())


def _load_generator(
    config: GenerateConfig,
    user_glyphs: UserGlyphs,
    characters: str,
    content: ContentFile | None,
    hardware: Hardware,
) -> CreditedGenerator:
    if config.run is None:
        return load_default_generator(config, user_glyphs, characters, content, hardware)
    return load_extended_generator(
        load_run(config.run, {}),
        characters + user_glyphs.reference_characters,
        config.content,
        hardware,
        prefer_content=config.prefer == "content",
    )


def _build_name_info(
    config: GenerateConfig,
    user_glyphs: UserGlyphs,
    font_path: Path,
    model: CreditedGenerator | None,
    content: ContentFile | None,
) -> NameTableInfo:
    """Refuses to complete a font with sources that its licence forbids."""
    credits = list(dict.fromkeys([*(model.credits if model else []), *([content.credit] if content else [])]))
    original = user_glyphs.base_font.credit if user_glyphs.base_font else None
    if original and (conflict := find_licence_conflict([original, *credits])):
        remedy = "omit run=, or name" if config.run else "name"
        raise UserError(f"{conflict}; {remedy} a font under the first licence with content=")
    if conflict := find_licence_conflict(credits):  # only a run's own faces can cause it
        log.warning("%s; do not distribute the font", conflict)
    files = [source for source in (user_glyphs.base_font, content) if source]
    for credit in (file.credit for file in files if file.credit.licence == UNKNOWN_LICENCE):
        log.warning("%s states no known open licence; use it only if its owner allows it", credit.name)
    family = select_family_name(config.name, font_path.stem, credits, original)
    return NameTableInfo(family, credits, original, combine_fs_types(file.fs_type for file in files))


def _report_unavailable(characters: str, content_path: Path | None, *, is_fatal: bool) -> None:
    remedy = f"{content_path} lacks them too" if content_path else "name a font that has them with content="
    message = f"cannot generate {format_truncated_list(characters, 20)}: no source face has them; {remedy}"
    if is_fatal:
        raise UserError(message)
    log.warning("%s", message)


def _report_blank(generated: GeneratedGlyphs) -> None:
    if generated.blank and not generated.outlines:
        raise FontbenchError("every generated glyph is blank; use darker references, or a longer-trained run")
    if generated.blank:
        log.warning("omitted these blank glyphs: %s", format_truncated_list(generated.blank, 20))
