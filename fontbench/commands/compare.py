"""`fontbench compare`."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_list, parse_overrides
from fontbench.errors import UserError, format_truncated_list, make_unknown_name_error
from fontbench.files import write_bytes
from fontbench.output_paths import check_overwrite, require_output_path
from fontbench.protocol.benchmark import Task
from fontbench.protocol.definition import SPLITS, sort_by_hash
from fontbench.results.comparison_figure import GlyphKey, build_panel, render_figure
from fontbench.results.glyph_archive import has_glyphs
from fontbench.results.ground_truth import open_ground_truth
from fontbench.results.result import ProtocolSummary
from fontbench.results.selection import Selection, apply_labels, load_results, select_table


@dataclass
class CompareConfig(Selection):
    out: Path | None = None
    labels: str | None = None  # one for each of `models`
    fonts: str = "4"  # how many to sample, or their names
    chars: str | None = None
    count: int = 4  # characters to sample for each font
    split: str = "UFUC"
    seed: int = 0
    replace: bool = False


def command(arguments: Sequence[str]) -> None:
    config = compose_config(CompareConfig, parse_overrides(arguments))
    output_path = require_output_path(config.out, (".pdf", ".png"))
    check_overwrite(output_path, config.replace)
    check_choice("split", config.split, SPLITS)
    if config.count < 1:
        raise UserError(f"count={config.count} is out of range; it must be 1 or more")
    protocol, directories = _select_rows(config)
    ground_truth = open_ground_truth(config.results, protocol, directories.values())
    panels = [
        build_panel(ground_truth, directories, keys)
        for keys in _select_glyphs(ground_truth.index.tasks, config)
    ]
    write_bytes(output_path, render_figure(panels, output_path.suffix.lower()[1:]))
    print(f"Wrote {output_path}, under protocol {protocol.id}:")
    print("\n".join(f"  {panel.font}: {panel.characters}" for panel in panels))


def _select_rows(config: CompareConfig) -> tuple[ProtocolSummary, dict[str, Path]]:
    """Each row's label and the directory of its lowest seed. A control is included only by name."""
    results = load_results(config.results, shipped=config.shipped)
    local_controls = {
        (result.protocol.id, result.protocol.faces, result.method_info.model)
        for path, result in results.items()
        if result.method_info.kind == "control" and has_glyphs(path)
    }
    table = select_table(
        config,
        {  # a shipped control without glyphs must not hide the user's own
            path: result
            for path, result in results.items()
            if has_glyphs(path)
            or (result.protocol.id, result.protocol.faces, result.method_info.model) not in local_controls
        },
    )
    rows = apply_labels(table, config.models, config.labels).blocks[0].rows
    if not config.models:
        rows = [row for row in rows if row.method_info.kind != "control"] or rows
    directories = {}
    for row in rows:
        if (directory := next(filter(has_glyphs, row.results), None)) is None:
            raise UserError(
                f"{row.label} has scores but no glyphs; create them with `fontbench run model=NAME` and the "
                "options of these results, or leave it out with models="
            )
        if row.label in directories:
            raise UserError(f"two rows have the label {row.label!r}; give others with labels=")
        directories[row.label] = directory
    return table.protocol, directories


def _select_glyphs(tasks: Sequence[Task], config: CompareConfig) -> list[list[GlyphKey]]:
    """For each font, the characters of `config.chars` from either split, or else a seeded sample."""
    if config.chars is None:
        tasks = [task for task in tasks if task.split == config.split]
    keys_by_font: dict[str, dict[str, GlyphKey]] = {}
    for task in tasks:
        keys_by_font.setdefault(task.face, {}).update({c: (task, i) for i, c in enumerate(task.characters)})
    selected = {font: keys_by_font[font] for font in _select_fonts(list(keys_by_font), config)}
    if config.chars is None:
        return [
            [keys[c] for c in sort_by_hash(keys, f"{font} {config.seed}")[: config.count]]
            for font, keys in selected.items()
        ]
    characters = dict.fromkeys(c for c in unicodedata.normalize("NFC", config.chars) if c not in " ,")
    available = dict.fromkeys(c for keys in selected.values() for c in keys)
    if (missing := [c for c in characters if c not in available]) or not characters:
        raise UserError(
            f"these results have no glyph of {format_truncated_list(missing) or repr(config.chars)}; "
            f"choose chars= from: {''.join(available)[:200]}"
        )
    return [found for keys in selected.values() if (found := [keys[c] for c in characters if c in keys])]


def _select_fonts(fonts: list[str], config: CompareConfig) -> list[str]:
    if config.fonts.isdecimal() and config.fonts not in fonts:
        sample = sort_by_hash(fonts, f"fonts {config.seed}")[: int(config.fonts)]
        names = [font for font in fonts if font in sample]
    else:
        names = parse_list(config.fonts)
    if not names:
        raise UserError(f"fonts={config.fonts} selects no font; give a number from 1, or names")
    for name in names:
        if name not in fonts:
            raise make_unknown_name_error("font", name, fonts)
    return names
