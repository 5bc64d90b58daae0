import runpy
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"


@pytest.fixture
def main(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return runpy.run_path(str(BENCHMARKS / "doc_tables.py"))["main"]


def test_stale_tables_fail_the_check_until_they_are_written(main):
    sections = "\n".join(
        f"<!-- begin: {options} -->\nold\n<!-- end -->"
        for options in ("brief models=fsfont labels=Ours", "published")
    )
    (path := Path("page.md")).write_text(f"before\n{sections}\nafter\n")
    with pytest.raises(SystemExit, match=r"stale tables in page\.md"):
        main(["--check", "page.md"])
    main(["page.md"])
    main(["--check", "page.md"])
    text = path.read_text(encoding="utf-8")
    assert text.startswith("before\n")
    assert text.endswith("\nafter\n")
    assert "\nold\n" not in text
    assert "| Ours" in text


def test_a_section_without_an_end_is_refused(main):
    Path("page.md").write_text("<!-- begin: report -->\nprose\n<!-- begin: published -->\n<!-- end -->\n")
    with pytest.raises(SystemExit, match="has no"):
        main(["page.md"])
