"""Jinja templates that escape every value, and embed images through the filter `png`."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fontbench.glyphs.grid import encode_data_uri, encode_png


def load_templates(directory: Path) -> Environment:
    environment = Environment(loader=FileSystemLoader(directory), autoescape=True, undefined=StrictUndefined)
    environment.filters["png"] = lambda pixels: encode_data_uri(encode_png(pixels))
    return environment
