"""The owner's page for studies: their links, state, settings and results."""

import socket
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st

from fontbench.errors import FontbenchError, describe_error
from fontbench_leaderboard.access.middleware import LOOPBACK_NAMES
from fontbench_leaderboard.pages import url_state
from fontbench_leaderboard.pages.markup import render_notice
from fontbench_leaderboard.pages.new_study import render_new_study_form, render_shipped_study_offer
from fontbench_leaderboard.pages.study_results import render_study_results
from fontbench_leaderboard.study.owner_routes import get_export_path
from fontbench_leaderboard.study.routes import get_preview_path, get_study_path
from fontbench_leaderboard.study.store import MAX_TEXT_LENGTH, Study, StudyStore


def render_page(results_directory: Path, *, is_shared: bool) -> None:
    store = StudyStore(results_directory)
    if not (studies := {str(study.id): study for study in reversed(store.list_studies())}):
        render_shipped_study_offer()
        st.subheader("Or choose the methods", anchor=False)
        render_new_study_form(results_directory)
        st.fragment(_rerun_if_created, run_every=2)(store)
        return
    # Remembered, so that a study created elsewhere does not replace the one on the screen.
    default = st.session_state.setdefault("default_study", next(iter(studies)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        study = url_state.select_one("Study", "study", studies, _format_study, default=default, width=480)
        is_creating = url_state.select_flag("New study", "new", default=False)
    if is_creating:
        render_new_study_form(results_directory)
        return
    _render_link(study, is_shared)
    _render_actions(store, study)
    _render_settings(store, study)
    render_study_results(store, study)


def _rerun_if_created(store: StudyStore) -> None:
    """The offer creates its study in another tab."""
    if store.list_studies():
        st.rerun()


def _format_study(study: Study) -> str:
    details = [f"{len(study.design.methods)} methods", study.design.split, *["closed"] * study.is_closed]
    return " · ".join([study.title, *details])


def _render_link(study: Study, is_shared: bool) -> None:
    url = urlsplit(st.context.url or "")
    host = (
        f"{socket.gethostname()}:{url.port or 80}"
        if is_shared and url.hostname in LOOPBACK_NAMES
        else url.netloc
    )
    if study.is_closed:
        st.caption("This study is closed: its link says so, and takes no votes.")
    elif is_shared:
        st.caption("Send raters this link, with a host name that they can reach.")
    else:
        st.caption(
            "This link works only on this machine. To let others rate, start the app with "
            "`fontbench leaderboard share=true`."
        )
    st.code(f"{url.scheme}://{host}{get_study_path(study)}", None, wrap_lines=True)


def _render_actions(store: StudyStore, study: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.link_button("Vote", get_study_path(study), type="primary", disabled=study.is_closed)
        st.link_button("Preview", get_preview_path(study), help="Shows the study, and stores no answer.")
        if st.button("Reopen" if study.is_closed else "Close", key=f"close_{study.id}_{study.is_closed}"):
            store.set_closed(study, not study.is_closed)
            st.rerun()
        if st.button("Delete"):
            st.dialog("Delete this study?")(_confirm_deletion)(store, study)
        st.link_button("Raw votes (CSV)", get_export_path(study, "votes"), icon=":material/download:")
        st.link_button("Raters (CSV)", get_export_path(study, "raters"), icon=":material/download:")
        # The key has the stored value, so that a change made elsewhere is shown and not reverted.
        is_featured = st.toggle(
            "Show on the leaderboard",
            study.is_featured,
            key=f"featured_{study.id}_{study.is_featured}",
            help="One study supplies User(S) and User(C) for each protocol and split.",
        )
        if is_featured != study.is_featured:
            store.set_featured(study, is_featured)
            st.rerun()


def _confirm_deletion(store: StudyStore, study: Study) -> None:
    try:  # a dialog reruns without the shell, which reports other errors
        st.text(f"{study.title} and its {store.count_votes(study):,} answers will be deleted permanently.")
        with st.container(horizontal=True):
            if st.button("Delete permanently", type="primary"):
                store.delete_study(study)
                st.rerun()
            if st.button("Cancel"):
                st.rerun()
    except FontbenchError as error:
        render_notice(describe_error(error))


def _render_settings(store: StudyStore, study: Study) -> None:
    with st.expander("Name and paid raters"), st.form(f"settings_{study.id}", border=False):
        name = st.text_input("Name", study.name, max_chars=MAX_TEXT_LENGTH)
        code = st.text_input(
            "Completion code", study.custom_code, max_chars=MAX_TEXT_LENGTH, placeholder=study.completion_code
        )
        st.caption(
            "For paid raters, append `?participant=` and each rater’s own id to the link. An id counts once, "
            "in any browser, and gets the completion code after the last trial."
        )
        if st.form_submit_button("Save"):
            store.edit_study(study, name=name, completion_code=code)
            st.rerun()
