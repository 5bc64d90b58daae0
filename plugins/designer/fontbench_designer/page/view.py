"""The widgets of the page. Every slow step is a job of the worker, whose progress a fragment polls."""

from base64 import b64encode
from functools import partial
from pathlib import Path

import cv2
import streamlit as st

from fontbench.glyphs.html import load_templates
from fontbench_datasets.characters.lists import (
    extract_characters,
    get_characters_by_frequency,
    parse_characters,
)
from fontbench_designer.config import GenerateConfig
from fontbench_designer.font.name_table import MAX_FAMILY_LENGTH
from fontbench_designer.input.coverage import select_covering_characters
from fontbench_designer.input.template_pdf import PAGE_SIZES, render_template
from fontbench_designer.page.project import DEFAULT_FAMILY, BuiltFont, FontProject
from fontbench_designer.page.worker import Worker
from fontbench_designer.proof import MIXED_SAMPLE_TEXT, SAMPLE_TEXT

CHARACTER_SETS = {"3,755 common": "gb2312-1", "All 6,763 of GB2312": "gb2312", "Those in a text": None}
LICENCES = {"The closest": None, "OFL": "OFL", "Arphic": "Arphic"}
POLL_SECONDS, THUMBNAIL_SIZE, MAX_TEXT_LENGTH = 0.7, 128, 100_000
_templates = load_templates(Path(__file__).parent)


@st.cache_resource(show_spinner=False)
def _get_state() -> tuple[Worker, FontProject]:
    """One for the server, since only its owner can open the page."""
    worker = Worker()
    return worker, FontProject(worker.report_progress)


def render_page(_: Path) -> None:
    worker, project = _get_state()
    is_busy, draft = worker.is_busy, project.draft  # read first: a job may end during this run
    _render_macro("render_style")
    status = st.container(key="font_status")
    inputs, outputs = st.columns(2, gap="large")
    with inputs:
        _render_template_step()
        _render_upload_step(worker, project, is_busy)
    with outputs:
        _render_generation_step(worker, project, is_busy)
        if font := draft or project.font:
            _render_result_step(worker, project, font, is_busy)
    with status:
        if is_busy:
            _poll_progress(worker, project, draft)
        elif worker.error:
            _render_macro("render_warnings", [worker.error])


def _render_macro(name: str, *arguments: object) -> None:
    st.html(str(getattr(_templates.get_template("macros.html").module, name)(*arguments)))


@st.fragment(run_every=POLL_SECONDS)
def _poll_progress(worker: Worker, project: FontProject, shown_draft: BuiltFont | None) -> None:
    if not worker.is_busy or project.draft is not shown_draft:
        st.rerun()
    description, fraction = worker.progress
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(float(fraction), description)
        st.button("Cancel", on_click=worker.cancel_job)


def _build_template(paper: str) -> bytes:
    characters = select_covering_characters(100, get_characters_by_frequency())
    return render_template(characters, PAGE_SIZES[paper], has_latin_page=True)


def _render_template_step() -> None:
    st.markdown("##### 1. Print the template and fill it in")
    with st.container(horizontal=True):
        for paper in PAGE_SIZES:
            build = partial(_build_template, paper)
            st.download_button(
                f"Template, {paper.title()}", build, "template.pdf", "application/pdf", on_click="ignore"
            )
    st.caption("Use a dark pen. Boxes may stay empty. Imitate only handwriting whose owner has agreed.")


def _get_upload_key(name: str) -> str:
    return f"{name}_{st.session_state.get('font_upload_count', 0)}"


def _clear_uploaders() -> None:
    """An uploader can be emptied only by changing its key."""
    st.session_state.font_upload_count = st.session_state.get("font_upload_count", 0) + 1
    st.rerun()


def _render_upload_step(worker: Worker, project: FontProject, is_busy: bool) -> None:
    st.markdown("##### 2. Upload photos or scans")
    label = "Whole pages with all four corner markers, or single glyphs named like 永.png"
    key = _get_upload_key("font_files")
    if files := st.file_uploader(label, accept_multiple_files=True, key=key, disabled=is_busy):
        worker.start_job(partial(project.add_files, [(file.name, file.getvalue()) for file in files]))
        _clear_uploaders()
    warnings = [f"Skipped {cause}" for cause in project.skipped]
    warnings += [f"Your {character} looks like {text}." for character, text in project.misnamed.items()]
    if warnings:
        _render_macro("render_warnings", warnings)
    if not project.images:
        return
    thumbnails = {
        character: cv2.resize(image, (THUMBNAIL_SIZE, THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA)
        for character, image in project.images.items()
    }
    _render_macro("render_drawn_glyphs", thumbnails)
    _render_editor(worker, project, is_busy)


def _render_editor(worker: Worker, project: FontProject, is_busy: bool) -> None:
    with st.form(_get_upload_key("font_editor")):
        text = st.text_input("Characters to drop, or one to replace", max_chars=200).strip()
        file = st.file_uploader("An image of the new glyph", key=_get_upload_key("font_glyph"))
        with st.container(horizontal=True):
            is_replacing = st.form_submit_button("Replace", disabled=is_busy)
            is_dropping = st.form_submit_button("Drop", disabled=is_busy)
    if is_replacing and text and file and len(character := extract_characters(text)) == 1:
        worker.start_job(partial(project.replace_glyph, character, (file.name, file.getvalue())))
        _clear_uploaders()
    elif is_dropping and text:
        worker.start_job(lambda: project.drop_glyphs(extract_characters(text)))
        _clear_uploaders()
    elif is_replacing or is_dropping:
        st.warning("Type one character and choose its image." if is_replacing else "Type the characters.")
    with st.popover("Start over", disabled=is_busy):
        st.button("Discard all glyphs and the font", on_click=_get_state.clear, type="primary")


def _render_generation_step(worker: Worker, project: FontProject, is_busy: bool) -> None:
    st.markdown("##### 3. Generate")
    with st.container(horizontal=True):
        set_name = CHARACTER_SETS[st.selectbox("Characters", CHARACTER_SETS)]
        licence_help = "Generated glyphs derive from source faces, whose licence the font takes."
        licence = LICENCES[st.selectbox("Licence", LICENCES, help=licence_help)]
    text = "" if set_name else st.text_area("Text", max_chars=MAX_TEXT_LENGTH)
    label = "Generate again" if project.font else "Generate"
    if st.button(label, type="primary", disabled=is_busy or not project.images):
        name = project.font.plan.name_info.family if project.font else DEFAULT_FAMILY
        config = GenerateConfig(name=name, licence=licence)

        def generate_font() -> None:
            requested = parse_characters(set_name) if set_name else extract_characters(text)
            project.generate_font(config, requested)

        st.session_state.font_sample = text[:200] or f"{SAMPLE_TEXT}\n{MIXED_SAMPLE_TEXT}"
        worker.start_job(generate_font)
        st.rerun()


def _render_result_step(worker: Worker, project: FontProject, font: BuiltFont, is_busy: bool) -> None:
    st.markdown("##### 4. Try it and download it")
    is_draft, name_info = font is not project.font, font.plan.name_info
    _render_macro("render_font_face", b64encode(font.data).decode())
    st.session_state.setdefault("font_sample", f"{SAMPLE_TEXT}\n{MIXED_SAMPLE_TEXT}")
    label = "A draft of the first glyphs, before your pen is learnt" if is_draft else "Type in your font"
    st.text_area(label, key="font_sample", height=330)
    if is_draft:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Font name", name_info.family, max_chars=MAX_FAMILY_LENGTH, key="font_name")
        if st.button("Rename", disabled=is_busy):
            worker.start_job(partial(project.rename_font, name))
            st.rerun()
        file_name = f"{name_info.family}.ttf"
        st.download_button(
            "Download the font", font.data, file_name, "font/ttf", type="primary", disabled=is_busy
        )
    suspects = {c: reason for c, reason in font.generated.suspects.items() if c not in project.images}
    unavailable = [character for character in font.plan.unavailable if character not in project.images]
    _render_macro("render_report", name_info.attribution, suspects, unavailable)
