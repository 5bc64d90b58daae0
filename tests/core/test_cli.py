import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["run", "--help"], ["data", "inspect", "-h"]])
def test_help_and_list_load_no_heavy_library(arguments):
    code = (
        "import sys; from fontbench.cli import main; status = main(sys.argv[1:]);"
        "assert not {'torch', 'numpy', 'hydra', 'PIL'} & set(sys.modules); sys.exit(status)"
    )
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "fontbench" in done.stdout


def test_list_names_each_entry_with_its_package(cli):
    lines = {tuple(line.split()[:2]) for line in cli("list").out.splitlines()}
    assert lines >= {("fsfont", "fontbench_fsfont"), ("open", "fontbench_datasets"), ("quick", "fontbench")}
    assert "  redraw" in cli("list").out.partition("Shipped weights")[2]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("runn", "did you mean run?"),
        ("data fetch", "unknown command 'data fetch'"),
        ("run", "name a model"),
        ("run fsfont", "write key=value"),
        ("run model=fsfnot", "did you mean fsfont?"),
        ("run model=fsfont,blank", "add -m"),
        ("run model=fsfont preset=huge", "paper, quick, smoke"),
        ("run model=fsfont trainer.imgaes=5", "did you mean trainer.images?"),
        ("run model=fsfont seed=one", "seed=one has the wrong type"),
        ("run model=fsfont model.sam=perhaps", "model.sam=perhaps has the wrong type"),
        ("run model=fsfont seed=", "needs a value"),
        ("run model=fsfont seed=null", "seed=null has the wrong type"),
        ("run model=fsfont trainer.images=-4", "1 or more"),
        ("run model=fsfont recipe.rate=nan", "out of range"),
        ("run model=fsfont metrics=psnr", "unknown metric 'psnr'"),
        ("run model=fsfont faces=train", "choose from: test, validation"),
        ("run model=fsfont hydra/launcher=joblib", "-m for a sweep"),
        ("run model=fsfont preset=smoke trainer.device=tpu", "not on this machine"),
        ("run model=fsfont preset=smoke model.heads=5", "must divide"),
        ("run model=fsfont preset=smoke references=101", "1 to 100"),
        ("run model=fsfont preset=smoke data.size=128", "only at 64 px"),
        ("run -m model=fsfont,nothing preset=smoke", "unknown model 'nothing'"),
        ("evaluate run=nowhere", "not a run directory"),
        ("report", "no results"),
        ("report format=xml", "choose from: table, md"),
    ],
)
def test_a_mistake_gets_one_line_and_starts_nothing(cli, arguments, expected):
    assert expected in cli.run_expecting_error(*arguments.split())
    assert not Path("runs").exists()
