from hypothesis import given
from hypothesis import strategies as st

from fontbench.protocol.components import ComponentTrees
from fontbench.protocol.reference_set import select_references
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.characters.lists import get_common_characters

COMMON = get_common_characters()


TREES = ComponentTrees(get_decompositions(COMMON), COMMON)


def test_each_reference_adds_two_new_components():
    selected, covered = select_references(COMMON, TREES, 100), set()
    for character in selected:
        assert len(TREES.get_components(character) - covered) >= 2
        covered |= TREES.get_components(character)
    assert len(selected) == 100
    assert sum(bool(TREES.get_components(c) & covered) for c in COMMON) > 0.95 * len(COMMON)


@given(st.lists(st.sampled_from(COMMON + "abc"), unique=True, max_size=40).map("".join), st.integers(0, 30))
def test_the_reference_set_is_full_and_distinct(characters, capacity):
    selected = select_references(characters, TREES, capacity)
    assert len(set(selected)) == len(selected) == min(capacity, len(characters))
    assert set(selected) <= set(characters)
