import pytest

from fontbench.plugins.source import compute_module_digests


@pytest.fixture
def digest_files(tmp_path, monkeypatch):
    """Writes the files, and returns the digests of the import closure of `sample.method`."""
    monkeypatch.syspath_prepend(tmp_path)

    def digest(files):
        for name, source in ({"sample/__init__.py": ""} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(source)
        return compute_module_digests(["sample.method"])

    return digest


def test_the_closure_has_every_imported_module_of_the_project_and_no_other(digest_files):
    files = {
        "sample/method.py": "import numpy, sibling\nfrom . import a\ndef f():\n  from sample.b import B",
        "sample/a.py": "from .nested.c import C",
        "sample/b.py": "import sample.method",
        "sample/nested/c.py": "from ..d import *",
        "sample/d.py": "def syntax error",
        "sample/plot.py": "import sample.method",
        "sibling.py": "",
        "script.py": "",
    }
    expected = {"sample.method", "sample.a", "sample.b", "sample.nested.c", "sample.d", "sibling"}
    assert digest_files(files).keys() == expected


def test_a_library_beside_an_installed_plugin_is_not_its_source(digest_files):
    files = {"sample/method.py": "import library", "library.py": "", "library-1.dist-info/RECORD": ""}
    assert digest_files(files).keys() == {"sample.method"}


def test_a_dynamic_import_adds_the_whole_package(digest_files):
    source = "import importlib\nimportlib.import_module('sample.' + name)"
    assert "sample.network" in digest_files({"sample/method.py": source, "sample/network.py": ""})


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("x = f(1, 'a')", 'x = f(\n    1,\n    "a",\n)  # comment', True),
        ("def f():\n  return 1", 'def f():\n    """Docstring."""\n    return (1)', True),
        ("x = 0", "x = False", False),
        ("x = 0", "x = 0.0", False),
        ("x = a[1:]", "x = a[:1]", False),
        ("x = a - b", "x = a + b", False),
        ("if a:\n  b()\n  c()", "if a:\n  b()\nc()", False),
    ],
)
def test_only_the_syntax_tree_is_hashed(digest_files, first, second, is_equal):
    first_digests, second_digests = (digest_files({"sample/method.py": source}) for source in (first, second))
    assert (first_digests == second_digests) == is_equal


def test_the_digest_is_stable_across_python_releases(digest_files):
    source = "import a\nfrom b import c\n\n"
    source += "class D[T](E):\n  def f(self, g=1.5, *h) -> None:\n    return f'{g!r:3}永'"
    assert digest_files({"sample/method.py": source}) == {"sample.method": "b36f03f4e6ef"}
