"""Renders the HTML and SVG templates. Every value is escaped."""

from pathlib import Path

from fontbench.glyphs.html import load_templates

_templates = load_templates(Path(__file__).with_name("templates"))


def render_template(name: str, **values: object) -> bytes:
    return _templates.get_template(name).render(values).encode()
