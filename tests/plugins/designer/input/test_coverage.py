from fontbench_datasets.characters.lists import get_characters_by_frequency
from fontbench_designer.input.coverage import find_uncovered_characters, select_covering_characters


def test_selection_covers_missing_components():
    assert find_uncovered_characters("沐龟", "江林") == "龟"
    assert find_uncovered_characters("沐湖", select_covering_characters(2, "沐湖")) == ""
    frequent = get_characters_by_frequency()
    assert len(set(select_covering_characters(2000, frequent, "永")) - {"永"}) == 2000
    selected = select_covering_characters(100, frequent)
    assert len(find_uncovered_characters(frequent, selected)) < len(
        find_uncovered_characters(frequent, frequent[:100])
    )
