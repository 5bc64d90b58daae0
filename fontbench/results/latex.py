"""A table as LaTeX that needs no package and fits the text width of a two-column paper."""

import re
from collections.abc import Iterator, Sequence
from itertools import batched
from math import ceil
from textwrap import shorten

from fontbench.results.layout import Layout, Text

type _Blocks = list[tuple[str, list[list[Text]]]]
TEXT_WIDTH = 6.875 * 72.27  # CVPR's, in points
_PADDING, _MAX_EXTRA_PADDING, _MIN_LABEL_WIDTH = 5, 5, 90  # in points
_MAX_FLOAT_LINES, _MAX_TITLE_LENGTH = 60, 120
_FONT, _SMALL_FONT = r"\fontsize{8}{9.5}\selectfont", r"\fontsize{6}{7}\selectfont"
_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: character for character in "àáâäçèéêëíñóôöøúüßÄÉÖÜ"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "†": r"\dag{}",
    "±": r"$\pm$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
_LONG_WORD = re.compile(r"\S{16,}")


def render_latex(layout: Layout) -> str:
    """Labels wrap. Columns that do not fit go into another tabular, and rows into another float."""
    rows = [row for _, block_rows in layout.blocks for row in block_rows]
    widths = [
        _PADDING + max(_measure_header(title), *(_measure_cell(row[index], index) for row in rows), 0)
        for index, title in enumerate(layout.header)
    ]
    column_groups = _group_columns(widths)
    remaining_width = min(TEXT_WIDTH - sum(widths[i] for i in group[1:]) for group in column_groups)
    label_width = max(int(min(widths[0] + 1, remaining_width)) - _PADDING, _PADDING)
    spare_width = remaining_width - _PADDING - label_width
    padding = _PADDING + int(min(spare_width / len(widths), _MAX_EXTRA_PADDING))
    floats = []
    for blocks in _split_into_floats(
        layout, label_width, (_MAX_FLOAT_LINES - len(layout.notes)) // len(column_groups) - 3
    ):
        lines = [r"\begin{table*}", rf"\caption{{{_escape_paragraph(layout.title)}.}}"]
        lines.append(rf"\smallskip\centering{_FONT}\setlength{{\tabcolsep}}{{{padding / 2}pt}}")
        for group in column_groups:
            lines += _render_tabular(layout.header, blocks, group, label_width)
        floats.append(lines)
    notes = [
        *map(_escape_paragraph, layout.notes),
        *(f"$^{mark}$ {note}." for mark, note in layout.marks.items()),
    ]
    floats[-1].append(rf"\parbox{{\linewidth}}{{\raggedright {' '.join(notes)}}}")
    return "\n\n".join("\n".join([*lines, r"\end{table*}"]) for lines in floats)


def _group_columns(widths: Sequence[float]) -> list[list[int]]:
    """The fewest groups of equal size that fit. Each starts with the label and what the method was given."""
    available = TEXT_WIDTH - min(widths[0], _MIN_LABEL_WIDTH) - widths[1]
    indices, groups = range(2, len(widths)), [[0, 1]]
    for group_count in range(1, len(indices) + 1):
        groups = [
            [0, 1, *batch] for batch in batched(indices, ceil(len(indices) / group_count), strict=False)
        ]
        if all(sum(widths[index] for index in group[2:]) <= available for group in groups):
            break
    return groups


def _split_into_floats(layout: Layout, label_width: int, max_lines: int) -> list[_Blocks]:
    floats: list[_Blocks] = [[]]
    line_count = 0
    for name, rows in layout.blocks:
        heights = [ceil(_measure_cell(row[0], 0) / label_width) for row in rows]
        for index, (row, height) in enumerate(zip(rows, heights, strict=True)):
            # A block starts a new float unless all of it fits in this one.
            if line_count and line_count + (height if index else 1 + sum(heights)) > max_lines:
                floats.append([])
                line_count = 0
            if not (index and line_count):
                floats[-1].append((name, []))
                line_count += 1
            floats[-1][-1][1].append(row)
            line_count += height
    return floats


def _render_tabular(
    header: Sequence[str], blocks: _Blocks, indices: Sequence[int], label_width: int
) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{p{{{label_width}pt}}{'l' * (len(indices) - 1)}}}"
    yield r"\hline"
    yield " & ".join(_render_header(header[index]) for index in indices) + r" \\"
    for name, rows in blocks:
        title = _escape(shorten(_spell_out(name), _MAX_TITLE_LENGTH, placeholder="..."))
        yield rf"\hline \multicolumn{{{len(indices)}}}{{l}}{{\textit{{{title}}}}} \\"
        for row in rows:
            yield " & ".join(_render_cell(row[index], index) for index in indices) + r" \\"
    yield r"\hline"
    yield r"\end{tabular}\par\smallskip"


def _split_header(title: str) -> list[str]:
    """One word per line; the arrow stays with the last."""
    return re.split(r" (?![↑↓])", title)


def _render_header(title: str) -> str:
    lines = list(map(_escape, _split_header(title)))
    return lines[0] if len(lines) == 1 else r"\shortstack[l]{" + r"\\".join(lines) + "}"


def _render_cell(cell: Text, column_index: int) -> str:
    marks = f"$^{{{marks}}}$" if (marks := "*" * cell.best + cell.marks) else ""
    if column_index == 0:
        return rf"\raggedright {_escape_paragraph(cell.text)}{marks}"
    value, separator, margin = cell.text.partition("±")
    text = rf"\textbf{{{_escape(value)}}}" if cell.best else _escape(value)
    return text + (rf"{{{_SMALL_FONT}$\pm${margin.removeprefix('0')}}}" if separator else "") + marks


def _escape(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in _spell_out(text))


def _escape_paragraph(text: str) -> str:
    """Lets a line break inside a long word: after punctuation, or every 9 characters."""

    def escape_word(word: str) -> str:
        pieces = re.findall(r".{1,9}?(?:[._=/-]|$)|.{9}", word) if _LONG_WORD.fullmatch(word) else [word]
        return r"\allowbreak{}".join(map(_escape, pieces))

    return " ".join(map(escape_word, _spell_out(text).split(" ")))


def _spell_out(text: str) -> str:
    """Without extra packages, pdfLaTeX stops at most characters beyond ASCII."""
    return "".join(
        " " if not c.isprintable() else c if c.isascii() or c in _ESCAPES else f"(U+{ord(c):04X})"
        for c in text
    )


def _measure_text(text: str) -> float:
    """An upper bound of the width in 8-point Computer Modern, which is wider than Times."""

    def measure_character(character: str) -> float:
        if character in " .,:;'!il":
            return 2.9
        if character.isdigit():
            return 4.25
        if character in "mwMW@%":
            return 8.8 if character.isupper() else 7.1
        return 4.75 if character.islower() or character in "()?/–↑↓_-" else 6.7

    return sum(map(measure_character, _spell_out(text)))


def _measure_header(title: str) -> float:
    return max(map(_measure_text, _split_header(title)))


def _measure_cell(cell: Text, column_index: int) -> float:
    value, separator, margin = cell.text.partition("±") if column_index else (cell.text, "", "")
    margin_width = 5.5 + 0.87 * _measure_text(margin.removeprefix("0")) if separator else 0
    return (
        _measure_text(value) * (1.16 if cell.best else 1) + margin_width + 4.2 * (cell.best + len(cell.marks))
    )
