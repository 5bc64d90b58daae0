"""`fontbench template`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench.files import write_bytes
from fontbench.output_paths import check_overwrite, require_output_path
from fontbench_datasets.characters.lists import extract_characters, get_characters_by_frequency
from fontbench_designer.input.coverage import select_covering_characters
from fontbench_designer.input.template_pdf import LATIN_PAGE_CHARACTERS, PAGE_SIZES, render_template

MAX_CHARACTER_COUNT = 3000


@dataclass
class TemplateConfig:
    out: Path | None = None
    count: int = 100
    text: str | None = None
    latin: bool | None = None
    paper: str = "a4"
    replace: bool = False


def run_command(arguments: Sequence[str]) -> None:
    config = compose_config(TemplateConfig, parse_overrides(arguments))
    check_choice("paper", config.paper.lower(), PAGE_SIZES)
    path = require_output_path(config.out, (".pdf",))
    check_overwrite(path, config.replace)
    requested = extract_characters(config.text) if config.text is not None else ""
    if not 1 <= (count := len(requested) or config.count) <= MAX_CHARACTER_COUNT:
        raise UserError(f"a template holds 1 to {MAX_CHARACTER_COUNT:,} characters, not {count:,}")
    characters = requested or select_covering_characters(count, get_characters_by_frequency())
    has_latin_page = not requested if config.latin is None else config.latin
    write_bytes(
        path, render_template(characters, PAGE_SIZES[config.paper.lower()], has_latin_page=has_latin_page)
    )
    count += has_latin_page * len(LATIN_PAGE_CHARACTERS)
    print(
        f"Wrote {path}: {count:,} characters. Print it, fill it in, and scan or photograph each page. Then:"
    )
    print("fontbench generate references=SCAN_OR_DIRECTORY out=MyHand.ttf")
