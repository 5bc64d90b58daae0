import ast
import re
from pathlib import Path

import pytest

import fontbench as core
from fontbench.plugins.registry import get_registry

PLUGIN_SOURCE = """
    from fontbench.plugins import GeneratorEntry, hookimpl

    @hookimpl
    def fontbench_generators():
        return [GeneratorEntry(name="{name}", summary="", target="{target}")]
"""


@pytest.mark.parametrize(
    "source",
    [
        "import a_library_that_is_missing",
        "from fontbench.plugins import hookimpl\n@hookimpl\ndef fontbench_generators(): raise ValueError",
        "from fontbench.plugins import hookimpl\n@hookimpl\ndef fontbench_generators(): return ['text']",
        "from fontbench.plugins import hookimpl\n@hookimpl\ndef fontbench_misspelt(): return []",
    ],
)
def test_a_broken_plugin_is_skipped_with_one_warning(cli, install_plugin, source):
    install_plugin("broken", source)
    outcome = cli("list")
    assert outcome.err.startswith("warning: plugin broken is skipped")
    assert outcome.err.count("\n") == 1
    assert "fsfont" in outcome.out


def test_a_duplicate_name_is_an_error(cli, install_plugin):
    install_plugin("duplicate", PLUGIN_SOURCE.format(name="fsfont", target="duplicate:Model"))
    assert "both duplicate and fontbench_fsfont" in cli.run_expecting_error("list")


def test_a_target_that_cannot_be_imported_is_named(cli, install_plugin, smoke_options):
    install_plugin("unloadable", PLUGIN_SOURCE.format(name="unloadable", target="nowhere:Model"))
    assert "cannot load unloadable from nowhere:Model" in cli.run_expecting_error(
        "run", "model=unloadable", *smoke_options
    )


@pytest.mark.parametrize(
    ("output", "expected"), [("shape", "shape"), ("nan", "NaN"), ("signed", "outside [0, 1]")]
)
def test_bad_output_is_named(cli, probe, smoke_options, output, expected):
    line = cli.run_expecting_error("run", "model=probe", f"model.output={output}", *smoke_options, status=1)
    assert "Probe.generate" in line
    assert expected in line


def test_the_core_imports_no_plugin_and_names_no_method():
    methods = [name for name, entry in get_registry().generators.items() if not entry.control]
    for path in Path(core.__file__).parent.rglob("*.py"):
        if path.name == "format_1.py":  # a migration, which must know the models of its time
            continue
        tree = ast.parse(path.read_text(encoding="utf-8"))
        docstring_ids = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and path.parent.name != "api":  # the API reads fonts
                assert not node.module.startswith("fontbench_"), path
            if isinstance(node, ast.Constant) and id(node) not in docstring_ids:
                assert not re.search("|".join(methods), str(node.value), re.IGNORECASE), path
