"""The interactive attention page. `fontbench explain` runs in a subprocess, because it imports torch."""

import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import streamlit as st

from fontbench.config.presets import DEFAULT_PRESET
from fontbench.errors import FontbenchError
from fontbench.results.local_data import PACKAGED_DATA
from fontbench.results.result import WEIGHTS
from fontbench.results.table import Table
from fontbench.runs.directory import find_run_directory, find_shipped_weights
from fontbench_leaderboard.board.collection import collect_results, get_first_run
from fontbench_leaderboard.board.gallery import open_table_ground_truth
from fontbench_leaderboard.board.tiers import format_full_label, is_own, sort_by_tier
from fontbench_leaderboard.pages import url_state
from fontbench_leaderboard.pages.markup import render_notice

ATTENTION_MODEL = "fsfont"  # listed first. Whether another model has attention is known only by running it.
MAX_TEXT_LENGTH = 8


class Model(NamedTuple):
    label: str
    directory: Path
    table: Table  # of the protocol under which `explain` opens it


def _find_models(results_directory: Path) -> dict[str, Model]:
    """The user's runs that have weights, and the shipped weights, by label."""
    tables = sort_by_tier(collect_results(results_directory, include_bundled=True).tables)
    models = [
        Model(f"{format_full_label(row)} · {table.preset} · {table.protocol.id}", directory, table)
        for table in tables
        for row in filter(is_own, table.blocks[0].rows)
        if (run_directory := find_run_directory(directory := get_first_run(row)[0]))
        and (run_directory / WEIGHTS).is_file()
    ]
    for table in tables:
        if table.preset == DEFAULT_PRESET and table.protocol.data in PACKAGED_DATA:
            models += [
                Model(f"{name} (shipped)", path, table) for name, path in find_shipped_weights().items()
            ]
            break
    models.sort(key=lambda model: not model.label.startswith(ATTENTION_MODEL))
    return {model.label: model for model in models}


def _remove_option_advice(message: str) -> str:
    """The page has no equivalent of the command-line options that the later clauses recommend."""
    cause, *clauses = message.split("; ")
    return "; ".join([cause, *(clause for clause in clauses if "=" not in clause)])


@lru_cache(32)
def _run_explain(run_directory: Path, font: str, text: str) -> tuple[str, list[str]]:
    """The HTML page, and the command's warnings."""
    with TemporaryDirectory() as output_directory:
        options = f"run={run_directory}", f"font={font}", f"text={text}", f"out={output_directory}"
        process = subprocess.run(
            [sys.executable, "-m", "fontbench", "explain", "show=attention", *options],
            capture_output=True,
            encoding="utf-8",
        )
        lines = list(map(_remove_option_advice, process.stderr.splitlines()))
        if process.returncode:
            exit_message = f"The model's process exited with status {process.returncode}."
            raise FontbenchError(lines[-1].removeprefix("error: ") if lines else exit_message)
        html = (Path(output_directory) / "attention.html").read_text(encoding="utf-8")
    return html, [line.removeprefix("warning: ") for line in lines if line.startswith("warning: ")]


def render_page(results_directory: Path) -> None:
    if not (models := _find_models(results_directory)):
        render_notice("No run has weights, and this installation ships none. Train FSFont, and reload.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = url_state.select_one("Model", "model", models, lambda model: model.label, width=420)
        tasks = open_table_ground_truth(results_directory, model.table, []).index.tasks
        font = url_state.select_one("Font", "font", {task.face: task.face for task in tasks})
        text = url_state.enter_text("Characters", "attention_text", tasks[-1].characters[:2], MAX_TEXT_LENGTH)
    if not (text := "".join(filter(str.isprintable, text)).strip()):
        render_notice("Type one or more characters.")
        return
    with st.spinner("Running the model"):
        html, warnings = _run_explain(model.directory, font, text)
    render_notice(*warnings)
    st.iframe(html)
