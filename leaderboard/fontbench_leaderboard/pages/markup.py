"""HTML for elements that Streamlit lacks or does not escape. Every value is escaped."""

from base64 import b64encode
from pathlib import Path

import streamlit as st

from fontbench.glyphs.html import load_templates

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
_templates = load_templates(TEMPLATE_DIRECTORY)


def render_template(template_name: str, **values: object) -> None:
    st.html(_templates.get_template(f"{template_name}.html").render(values))


def render_notice(*lines: str) -> None:
    if lines:
        render_template("notice", lines=lines)


def render_download_button(label: str, file_name: str, data: bytes) -> None:
    """The page holds `data`: a file of `st.download_button` is lost when the server restarts."""
    values = {"label": label, "file_name": file_name, "base64": b64encode(data).decode()}
    st.html(_templates.get_template("download.html").render(values), width="content")


def render_page_assets() -> None:
    """The style sheet, and the script of the download buttons."""
    st.html(TEMPLATE_DIRECTORY / "style.css")
    with st.container(key="script"):
        st.html(TEMPLATE_DIRECTORY / "download_script.html", unsafe_allow_javascript=True)
