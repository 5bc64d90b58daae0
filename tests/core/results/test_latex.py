import shutil
import subprocess
from pathlib import Path

import pytest

from fontbench.results.latex import render_latex
from fontbench.results.layout import Layout, Text

PREAMBLE = r"""\documentclass[twocolumn]{article}
\setlength{\textwidth}{6.875in}\setlength{\textheight}{8.875in}\begin{document}
"""
LABELS = [
    r"=cmd|' /C'!A0 <b>_x_ & 50% #1 $a^b$ \input{x} ~ [y] 永",
    "[plain] Müller†",
    "W" * 80,
    "fsfont (model.sam=False, model.self_reconstruction=False, model.reference_selection=False)",
    "Ours",
]


def build_layout(metric_count, row_count):
    scores = [Text("0.136±0.008", "b", True), Text("325.4±17.3"), Text("n/a")] * metric_count
    rows = [
        [
            Text(LABELS[index % len(LABELS)], "cd"),
            Text("100 T G D?"),
            *scores[:metric_count],
            Text("12 (10–19)"),
        ]
        for index in range(row_count)
    ]
    header = ["Method", "Given", *["Stroke errors ↓"] * metric_count, "Rank"]
    return Layout("Title", header, [("UFSC", rows), ("UFUC: " + "永" * 40, rows)], LABELS, {"b": "biased"})


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_tables_of_any_size_fit_the_page_with_no_package():
    tables = [render_latex(build_layout(*size)) for size in ((1, 1), (4, 5), (7, 40), (9, 5), (20, 5))]
    Path("t.tex").write_text(PREAMBLE + "\\clearpage\n".join(tables) + "\n\\end{document}", encoding="utf-8")
    process = subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "t.tex"], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout
    assert "Overfull" not in process.stdout
    assert "too large" not in process.stdout
    assert [table.count(" (10--19)") for table in tables] == [2, 10, 80, 10, 10]
