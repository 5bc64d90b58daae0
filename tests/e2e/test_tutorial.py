"""Runs the code and the commands of docs/tutorial.md, at the smoke preset."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
PAPER = r"""\documentclass{article}\usepackage{graphicx}\setlength{\textwidth}{6.875in}
\begin{document}\input{table}

\noindent\includegraphics{figure}\end{document}"""
SUBSTITUTIONS = {
    "preset=quick": "preset=smoke",
    "models=fsfont": "models=nearest",  # no result ships at the smoke preset
    "tuning_steps=100": "tuning_steps=2",
}


@pytest.mark.slow
def test_a_flow_model_goes_from_plugin_new_to_a_paper(cli, install_plugin, smoke_options, monkeypatch):
    new_command, *commands = re.findall(r"^fontbench (.*)", TUTORIAL, re.MULTILINE)
    cli(*new_command.split())
    for name, source in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", TUTORIAL, re.DOTALL):
        Path("flow/fontbench_flow", name).write_text(source, encoding="utf-8")
    install_plugin("fontbench_flow", "")  # the entry point; the package shadows this empty module
    monkeypatch.syspath_prepend("flow")
    options = [option for option in smoke_options if "precision" not in option]  # it would label the row
    try:
        for command in commands:
            for old, new in SUBSTITUTIONS.items():
                command = command.replace(old, new)
            command, _, output_path = command.partition(" > ")
            run_directory = next(Path("runs").glob("flow-*"), None)
            arguments = shlex.split(command.replace("RUN", str(run_directory)))
            needs_data = "model=flow" in arguments or "verify" in arguments
            output = cli(*arguments, *(options if needs_data else ())).out
            if output_path:
                Path(output_path).write_text(output, encoding="utf-8")
    finally:
        sys.modules.pop("fontbench_flow.method", None)

    assert len(list(Path("runs").glob("flow-*"))) == 1
    rows = [row for row in cli("report", "format=csv", "models=flow").rows if row["split"] == "UFUC"]
    assert len({row["l1"] for row in rows}) == 3 + 4
    assert "Ours" in Path("table.tex").read_text(encoding="utf-8")
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex to compile the paper")
    Path("paper.tex").write_text(PAPER, encoding="utf-8")
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "paper.tex"], errors="replace")
    assert "Overfull" not in log and Path("paper.pdf").is_file()
