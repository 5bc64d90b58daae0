"""The two ways to create a study in the app."""

from pathlib import Path

import streamlit as st

from fontbench.results.glyph_archive import has_glyphs
from fontbench_leaderboard.board.collection import get_first_run
from fontbench_leaderboard.board.tiers import has_local_glyphs
from fontbench_leaderboard.pages import url_state
from fontbench_leaderboard.pages.widgets import format_method, index_rows, select_table
from fontbench_leaderboard.study.creation import (
    MAX_METHODS,
    MAX_TRIALS,
    StudyOptions,
    create_study,
    select_default_rows,
)
from fontbench_leaderboard.study.owner_routes import SHIPPED_STUDY_PATH
from fontbench_leaderboard.study.store import MAX_TEXT_LENGTH


def render_shipped_study_offer() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.link_button("Vote on the shipped methods", SHIPPED_STUDY_PATH, type="primary")
        st.caption("A blind study that needs no training. It opens in a new tab.", width="content")


def render_new_study_form(results_directory: Path) -> None:
    if not (table := select_table(results_directory, has_local_glyphs)):
        return
    (block,) = table.blocks
    rows = url_state.select_many(
        "Methods",
        "study_method",
        index_rows([row for row in block.rows if has_glyphs(get_first_run(row)[0])]),
        format_method,
        default=list(
            index_rows([row for row in select_default_rows(table) if has_glyphs(get_first_run(row)[0])])
        ),
        limit=MAX_METHODS,
    )
    with st.form("new_study", border=False):
        with st.container(horizontal=True):
            options = StudyOptions(
                name=st.text_input("Name", max_chars=MAX_TEXT_LENGTH, width=260),
                split=block.split,
                style=st.number_input("Style trials", 0, MAX_TRIALS, StudyOptions.style, width=150),
                accuracy=st.number_input("Accuracy trials", 0, MAX_TRIALS, StudyOptions.accuracy, width=150),
                seed=st.number_input("Seed", 0, value=StudyOptions.seed, width=150),
            )
        is_submitted = st.form_submit_button("Create the study")
    if is_submitted:
        with st.spinner("Sampling the trials"):
            study = create_study(
                results_directory, table, [row for row in block.rows if row in rows], options
            )
        url_state.set_parameter("study", [str(study.id)])
        url_state.set_parameter("new", ["false"])
        st.rerun()
