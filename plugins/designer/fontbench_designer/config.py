"""The options of `fontbench generate`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class GenerateConfig:
    references: Path | None = None
    out: Path | None = None
    chars: str | None = None
    encoding: str | None = None
    text: str | None = None
    name: str | None = None
    run: str | None = None  # a directory, or the name of shipped weights
    content: Path | None = None
    prefer: str = "content"
    licence: str | None = None
    device: str = "auto"
    precision: str = "auto"
    replace: bool = False
