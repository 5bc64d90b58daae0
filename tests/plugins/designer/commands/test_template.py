import string
from pathlib import Path

import pypdfium2


def test_a_template_is_replaced_only_on_request(cli):
    Path("template.pdf").write_text("mine")
    assert "replace=true" in cli.run_expecting_error("template", "out=template.pdf")
    assert "1 to 3,000" in cli.run_expecting_error("template", "out=other.pdf", "count=0")
    cli("template", "out=template.pdf", "count=5", "replace=true")
    assert Path("template.pdf").read_bytes().startswith(b"%PDF")


def read_page_texts(path):
    with pypdfium2.PdfDocument(path) as document:
        return [page.get_textpage().get_text_range() for page in document]


def test_the_default_template_has_a_page_of_letters_with_real_labels(cli):
    cli("template", "out=default.pdf", "count=5")
    cli("template", "out=short.pdf", "count=5", "latin=false")
    cli("template", "out=text.pdf", "text=é，謝")
    _, latin_page = read_page_texts("default.pdf")
    assert set(string.ascii_letters + string.digits) <= set(latin_page)
    assert "U+" not in latin_page
    assert len(read_page_texts("short.pdf")) == 1
    (page,) = read_page_texts("text.pdf")
    assert {"é", "謝"} <= set(page)
    assert "U+FF0C" not in page
