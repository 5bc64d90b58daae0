import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from fontbench.glyphs.names import get_file_stem, parse_character_name


@given(st.characters(exclude_categories=("Cc", "Cs")))
def test_every_character_has_a_safe_file_name_that_reads_back(character):
    stem = get_file_stem(character)
    assert parse_character_name(stem) == character
    assert stem.startswith("U+") or (stem.lower() == stem.upper() and not stem.isascii())


def test_decomposed_hangul_names_are_read():
    assert parse_character_name(unicodedata.normalize("NFD", "한")) == "한"
