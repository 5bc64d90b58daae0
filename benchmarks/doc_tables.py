"""Writes the result tables of the docs from the shipped results. `--check` fails if one is stale.

python benchmarks/doc_tables.py [--check] [FILE...]

A table is the text between `<!-- begin: KIND OPTIONS -->` and `<!-- end -->`, each on its own line. KIND is
`report`, with the options of that command; `brief`, the same without the title and the notes on the
statistics; or `published`, with the options of published.py.
"""

import re
import shlex
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from fontbench.commands.report import ReportConfig, build_report
from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench.files import write_bytes
from fontbench.results.formats import render_markdown
from fontbench.results.labels import shorten_labels
from fontbench.results.layout import build_layout
from fontbench.results.shipped import find_shipped_results
from published import format_comparisons

ROOT = Path(__file__).parents[1]
BEGIN = re.compile(r"^<!-- begin:", re.MULTILINE)
SECTION = re.compile(
    r"^(<!-- begin: ([^\n]+) -->\n)(?:(?!^<!-- begin:).)*?^(<!-- end -->)$", re.MULTILINE | re.DOTALL
)


@cache
def load_shipped_results():
    return find_shipped_results({})


def render_section(kind, *arguments):
    check_choice("begin", kind, ("report", "brief", "published"))
    if kind == "published":
        return format_comparisons(arguments)
    tables = build_report(compose_config(ReportConfig, parse_overrides(arguments)), load_shipped_results())
    layouts = [build_layout(shorten_labels(table), brief=kind == "brief") for table in tables]
    return "\n\n".join(
        render_markdown(replace(layout, title="") if kind == "brief" else layout).strip()
        for layout in layouts
    )


def update_sections(text):
    # Markdown starts a table only after an empty line.
    updated, count = SECTION.subn(lambda m: f"{m[1]}\n{render_section(*shlex.split(m[2]))}\n\n{m[3]}", text)
    if count != len(BEGIN.findall(text)):
        raise UserError("a `<!-- begin: … -->` line is malformed, or has no `<!-- end -->`")
    return updated


def main(arguments):
    is_check, stale_paths = "--check" in arguments, []
    paths = [Path(argument) for argument in arguments if argument != "--check"]
    for path in paths or [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        text = path.read_text(encoding="utf-8")
        try:
            updated = update_sections(text)
        except UserError as error:
            sys.exit(f"{path}: {error}")
        if updated != text:
            stale_paths.append(str(path))
            if not is_check:
                write_bytes(path, updated.encode())
    if stale_paths and is_check:
        sys.exit(f"stale tables in {', '.join(stale_paths)}; run `python benchmarks/doc_tables.py`")


if __name__ == "__main__":
    main(sys.argv[1:])
