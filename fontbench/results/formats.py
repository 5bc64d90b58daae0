"""Tables as terminal text, Markdown, LaTeX, CSV and JSON. In each, user-supplied text is escaped."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from io import StringIO
from itertools import chain

from rich.cells import cell_len

from fontbench.results.given import format_given
from fontbench.results.labels import format_row_label
from fontbench.results.latex import render_latex
from fontbench.results.layout import Layout, Text, build_layout
from fontbench.results.table import Table

# In every CSV, measured or not.
FIXED_METRIC_COLUMNS = ("l1", "rmse", "ssim", "lpips", "legibility", "dino", "stroke_errors")
_SUPERSCRIPTS = str.maketrans("bcd", "ᵇᶜᵈ")


def _replace_unprintable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def _format_plain_cell(cell: Text) -> str:
    return _replace_unprintable(cell.text) + "*" * cell.best + cell.marks.translate(_SUPERSCRIPTS)


def _list_footnotes(layout: Layout) -> list[str]:
    return [
        *layout.notes,
        *(f"{mark.translate(_SUPERSCRIPTS)} {note}." for mark, note in layout.marks.items()),
    ]


def _render_terminal(layout: Layout) -> str:
    blocks = [(name, [list(map(_format_plain_cell, row)) for row in rows]) for name, rows in layout.blocks]
    all_rows = [layout.header, *(row for _, rows in blocks for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*all_rows, strict=True)]

    def format_line(cells: Iterable[str]) -> str:
        return "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(cells, widths, strict=True)).rstrip()

    lines = [layout.title]
    for name, rows in blocks:
        lines += [
            "",
            name,
            format_line(layout.header),
            format_line("─" * width for width in widths),
            *map(format_line, rows),
        ]
    return "\n".join(map(_replace_unprintable, [*lines, "", *_list_footnotes(layout)]))


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", _replace_unprintable(text))


def render_markdown(layout: Layout) -> str:
    def format_cell(value: Text) -> str:
        text = _escape_markdown(value.text)
        return (f"**{text}**\\*" if value.best else text) + value.marks.translate(_SUPERSCRIPTS)

    def format_line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [
        _escape_markdown(layout.title),
        "",
        format_line(map(_escape_markdown, layout.header)),
        "|---" * len(layout.header) + "|",
    ]
    for name, rows in layout.blocks:
        lines.append(format_line([f"*{_escape_markdown(name)}*", *[""] * (len(layout.header) - 1)]))
        lines += [format_line(map(format_cell, row)) for row in rows]
    return "\n".join([*lines, "", *map(_escape_markdown, _list_footnotes(layout))])


def build_records(table: Table) -> list[dict[str, object]]:
    """One flat record for each row of each block, at full precision."""
    protocol, records, names = table.protocol, [], [column.name for column in table.columns]
    for block in table.blocks:
        for row in block.rows:
            method_info, training = row.method_info, row.method_info.training
            record: dict[str, object] = {"model": method_info.model, "split": block.split}
            record |= {"group" if table.by == "given" else table.by: block.part} if table.by else {}
            cells = {name: row.cells[name] for name in names if name in row.cells}
            record |= dict.fromkeys(FIXED_METRIC_COLUMNS) | {
                name: c.estimate.mean for name, c in cells.items()
            }
            for name, cell in cells.items():
                record |= {f"{name}_low": cell.estimate.low, f"{name}_high": cell.estimate.high}
                record[f"{name}_seed_range"] = cell.seed_range
            record |= {f"real_{name}": real.mean for name, real in block.real.items() if name in names}
            records.append(
                record
                | {
                    "best": " ".join(name for name, cell in cells.items() if cell.best),
                    "trained_against": " ".join(
                        name for name, cell in cells.items() if cell.trained_on_metric_network
                    ),
                    "label": format_row_label(row),
                    "kind": method_info.kind,
                    "protocol": protocol.id,
                    "data": protocol.data,
                    "faces": protocol.faces,
                    "size": protocol.size,
                    "content": protocol.content,
                    "preset": table.preset,
                    "recipe": method_info.recipe,
                    "changes": " ".join(method_info.changes),
                    "model_revision": method_info.model_revision,
                    "recipe_revision": method_info.recipe_revision if method_info.recipe else None,
                    "metric_versions": " ".join(
                        f"{column.name}:{column.version}"
                        for column in table.columns
                        if column.name in row.cells
                    ),
                    "seeds": len(row.seeds),
                    "references": protocol.references,
                    "k": method_info.shots,
                    "parameters": method_info.parameters,
                    "images": training and training.images,
                    "reads_training_faces": method_info.reads_training_faces,
                    "given_pairs": bool(training and training.trained_with_pairs),
                    "resized": method_info.resized,
                    "test_time_tuning": method_info.test_time_tuning,
                    "outside_data": method_info.outside_data,
                    "given": format_given(method_info),
                    "init": method_info.init,
                    "generation": " ".join(method_info.generation),
                    "ranked_by": table.ranked_by and table.ranked_by.name,
                    "rank_low": row.rank and row.rank[0],
                    "rank_high": row.rank and row.rank[1],
                }
            )
    return records


def escape_spreadsheet_text(text: str) -> str:
    """Keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def format_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    @cache
    def escape(text: str) -> str:
        return escape_spreadsheet_text(_replace_unprintable(text))

    writer = csv.writer(text := StringIO(), lineterminator="\n")
    writer.writerows([escape(v) if isinstance(v, str) else v for v in row] for row in chain([header], rows))
    return text.getvalue().removesuffix("\n")


def _render_csv(tables: Sequence[Table]) -> str:
    rows = [record for table in tables for record in build_records(table)]
    header = dict.fromkeys(key for row in rows for key in row)
    return format_csv(header, (map(row.get, header) for row in rows))


def _render_json(tables: Sequence[Table]) -> str:
    documents = [
        {
            "protocol": table.protocol.id,
            "faces": table.protocol.faces,
            "preset": table.preset,
            "pairs": table.protocol.pairs,
            "settings": {column.name: column.settings for column in table.columns},
            "notes": [note for column in table.columns for note in column.notes],
            "rows": build_records(table),
        }
        for table in tables
    ]
    return json.dumps(documents, ensure_ascii=False, indent=1)


def _render_all(render: Callable[[Layout], str]) -> Callable[[Sequence[Table]], str]:
    return lambda tables: "\n\n".join(render(build_layout(table)) for table in tables)


FORMATS: dict[str, Callable[[Sequence[Table]], str]] = {
    "table": _render_all(_render_terminal),
    "md": _render_all(render_markdown),
    "csv": _render_csv,
    "latex": _render_all(render_latex),
    "json": _render_json,
}
