"""`fontbench generate`."""

from collections.abc import Sequence
from pathlib import Path

from fontbench.config.checks import CHOICES, check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench.output_paths import check_overwrite, require_output_path
from fontbench_datasets.characters.lists import extract_characters, parse_characters
from fontbench_designer.config import GenerateConfig
from fontbench_designer.font.name_table import MAX_FAMILY_LENGTH


def run_command(arguments: Sequence[str]) -> None:
    config = compose_config(GenerateConfig, parse_overrides(arguments))
    check_choice("precision", config.precision, CHOICES["trainer.precision"])
    check_choice("prefer", config.prefer, ("content", "built-in"))
    if config.references is None:
        raise UserError("references= must name your glyphs: a directory of images, a scan or a font file")
    font_path = require_output_path(config.out, (".ttf", ".woff2", ".ufo", ".otf"))
    is_ufo = font_path.suffix.lower() == ".ufo"
    check_overwrite(font_path, config.replace, directory_marker="metainfo.plist" if is_ufo else None)
    proof_path = font_path.with_name(f"{font_path.name}.html")
    check_overwrite(proof_path, config.replace)
    if config.name is not None and not (
        0 < len(config.name.strip()) <= MAX_FAMILY_LENGTH and config.name.isprintable()
    ):
        raise UserError(f"name= must be 1 to {MAX_FAMILY_LENGTH} printable characters")
    if config.run == "redraw" and not Path(config.run).is_dir():
        config.run = None  # the same weights, with source faces selected by licence
    if config.run and config.licence:
        raise UserError("licence= selects among the bundled faces, which run= does not use; omit one of them")
    requested = extract_characters(config.text) if config.text is not None else ""
    if config.chars is not None or not requested:
        requested = extract_characters(
            requested + parse_characters(config.chars or "gb2312-1", config.encoding)
        )

    from fontbench_designer.pipeline import generate_font  # invalid options are reported before torch loads

    generate_font(config, config.references, requested, font_path, proof_path)
