"""The app shell: the pages, their navigation and the style sheet."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from fontbench.errors import FontbenchError, describe_error
from fontbench.plugins import PageEntry
from fontbench.plugins.registry import get_registry
from fontbench_leaderboard.pages import attention, curves, gallery, ranking, study, url_state
from fontbench_leaderboard.pages.markup import render_notice, render_page_assets

ICON = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><text y="14">永</text></svg>'


def _render_plugin_page(entry: PageEntry, results_directory: Path) -> None:
    entry.load()(results_directory)


def render_app(results_directory: Path, *, is_shared: bool) -> None:
    st.set_page_config(page_icon=ICON, layout="wide")
    render_page_assets()
    parameters = url_state.read_parameters()

    def create_page(title: str, url_path: str, render_page: Callable[[Path], None]) -> st.Page:
        is_default = url_path == "leaderboard"
        return st.Page(
            lambda: render_page(results_directory), title=title, url_path=url_path, default=is_default
        )

    pages = [
        create_page("Leaderboard", "leaderboard", ranking.render_page),
        create_page("Gallery", "gallery", gallery.render_page),
        create_page("Training curves", "curves", curves.render_page),
        create_page("Attention", "attention", attention.render_page),
        create_page("User study", "votes", partial(study.render_page, is_shared=is_shared)),
        *(
            create_page(entry.title, entry.name, partial(_render_plugin_page, entry))
            for entry in get_registry().pages.values()
        ),
    ]
    current_page = st.navigation(pages, position="hidden")  # its own menu would clear the query parameters
    st.set_page_config(f"{current_page.title} · fontbench")
    with st.container(horizontal=True, gap="xsmall", key="navigation"):
        for page in pages:
            st.page_link(page, query_params=parameters)
    st.subheader(current_page.title, anchor=False)
    try:
        current_page.run()
    except (FontbenchError, OSError) as error:
        render_notice(describe_error(error))
