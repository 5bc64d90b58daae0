import importlib
import shutil
from pathlib import Path

import pytest

from fontbench.plugins.registry import get_registry
from fontbench.plugins.revisions import (
    DECLARED_SOURCES_VARIABLE,
    compute_code_digest,
    get_declared_sources_path,
    main,
)


@pytest.fixture
def edit_module(monkeypatch):
    """Appends a statement to a built-in file, in a copy of its package that the digests then read."""
    monkeypatch.setenv(DECLARED_SOURCES_VARIABLE, shutil.copy(get_declared_sources_path(), "declared.json"))

    def edit(name):
        spec = importlib.import_module(Path(name).parts[0]).__spec__
        copy = shutil.copytree(
            Path(spec.origin).parent, spec.name, ignore=shutil.ignore_patterns("__pycache__", "results")
        )
        monkeypatch.setattr(spec, "submodule_search_locations", [str(Path(copy).absolute())])
        with Path(name).open("a") as source:
            print("EDITED = True", file=source)

    return edit


def compute_digests():
    registry = get_registry()
    entries = registry.generators | registry.metrics
    return {
        name: compute_code_digest(entries[name])
        for name in ("fsfont", "funit", "probe", "blank", "l1", "fid")
    }


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("fontbench_fsfont/method.py", {"fsfont"}),
        ("fontbench_fsfont/__init__.py", {"fsfont"}),
        ("fontbench_baselines/controls.py", {"blank"}),
        ("fontbench/training/trainer.py", {"fsfont", "funit", "probe"}),
        ("fontbench/config/schema.py", {"fsfont", "funit", "probe", "blank"}),
        ("fontbench/metrics/pixels.py", {"l1"}),
        ("fontbench/scoring/evaluator.py", {"l1", "fid"}),
        ("fontbench/commands/report.py", set()),
    ],
)
def test_an_edit_changes_the_entries_that_import_it_until_it_is_declared(probe, edit_module, path, expected):
    original = compute_digests()
    assert [name for name, digest in original.items() if digest] == ["probe"]
    edit_module(path)
    assert {name for name, digest in compute_digests().items() if digest != original[name]} == expected
    assert bool(main(["--check"])) == bool(expected)
    main([])
    assert compute_digests() == original
    assert main(["--check"]) is None
