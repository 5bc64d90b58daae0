"""`fontbench explain`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_list, parse_overrides
from fontbench.errors import UserError
from fontbench.files import write_bytes
from fontbench.output_paths import check_overwrite
from fontbench_datasets.characters.lists import extract_characters

log = logging.getLogger(__name__)
FIGURE_FILES = {
    "attention": ("attention.png", "attention.html"),
    "components": ("components.svg",),
    "outputs": ("outputs.png",),
    "fields": ("receptive-fields.png",),
}
MAX_CHARACTER_COUNT = 32


@dataclass
class ExplainConfig:
    run: str | None = None
    text: str | None = None
    beside: str | None = None
    font: str | None = None
    show: str | None = None
    out: Path = Path("explained")
    content: Path | None = None
    device: str = "auto"
    replace: bool = False


def run_command(arguments: Sequence[str]) -> None:
    config = compose_config(ExplainConfig, parse_overrides(arguments))
    if config.run is None or config.text is None:
        raise UserError("name a run directory or shipped weights with run=, and some characters with text=")
    if len(characters := extract_characters(config.text)) > MAX_CHARACTER_COUNT:
        raise UserError(
            f"text= has {len(characters):,} different characters, and the limit is {MAX_CHARACTER_COUNT}; "
            "use `fontbench specimen` for long texts"
        )
    figure_names = parse_list(config.show or "") or list(FIGURE_FILES)
    for figure_name in figure_names:
        check_choice("show", figure_name, FIGURE_FILES)
        for file_name in FIGURE_FILES[figure_name]:
            check_overwrite(config.out / file_name, config.replace)
    _write_figures(config, characters, figure_names)


def _write_figures(config: ExplainConfig, characters: str, figure_names: list[str]) -> None:
    # Imported here so that invalid options are reported before torch loads.
    from fontbench.runtime.device import Hardware
    from fontbench_figures import attention, components, outputs, receptive_fields
    from fontbench_figures.loaded_run import LoadedRun

    hardware = Hardware.select(config.device)
    runs = [
        LoadedRun(path, characters, hardware, config.content) for path in (config.run, config.beside) if path
    ]
    if len({run.benchmark.protocol.id for run in runs}) > 1:
        raise UserError(f"{config.run} and {config.beside} have different protocols; compare runs of one")
    if runs[1:] and runs[0].name == runs[1].name:
        for run in runs:
            run.name = run.directory.name
    limiting_run = min(runs, key=lambda run: len(run.characters))
    limiting_run.report_missing_characters()
    faces = limiting_run.select_faces([config.font] if config.font else [])
    modules = {
        "attention": attention,
        "components": components,
        "outputs": outputs,
        "fields": receptive_fields,
    }
    for figure_name in figure_names:
        if not (figures := modules[figure_name].render_figures(runs, faces, limiting_run.characters)):
            if config.show:
                raise UserError(f"{runs[0].name} has no {figure_name} to show")
            log.info("%s has no %s to show", runs[0].name, figure_name)
            continue
        for file_name, data in zip(FIGURE_FILES[figure_name], figures, strict=True):
            write_bytes(config.out / file_name, data)
            log.info("Wrote %s", config.out / file_name)
