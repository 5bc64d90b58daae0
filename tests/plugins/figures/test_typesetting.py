from hypothesis import given
from hypothesis import strategies as st

from fontbench_figures.typesetting import assign_faces, paginate_passages, wrap_text


@given(st.text("永和 \n", max_size=300), st.integers(1, 12), st.booleans())
def test_no_character_is_lost_in_typesetting(text, column_count, mix):
    pages = paginate_passages(assign_faces(wrap_text(text, column_count), ["a", "b"], mix=mix), column_count)
    lines = [line for page in pages for _, passage_lines in page for line in passage_lines]
    assert all(len(line) <= column_count for line in lines)
    assert "".join("".join(lines).split()) == "".join(text.split()) * (1 if mix else 2)
