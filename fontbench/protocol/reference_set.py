"""Algorithm 1 of Tang et al. (CVPR 2022): the few characters whose components cover the most others."""

from fontbench.protocol.components import ComponentTrees


def select_references(characters_by_frequency: str, trees: ComponentTrees, capacity: int) -> str:
    """Greedily selects each character that adds two uncovered components.

    If the set is below `capacity`, a second pass requires one. A third fills it by frequency alone, which
    gives a script with no decompositions its fixed references.
    """
    selected: dict[str, None] = {}
    covered: set[str] = set()
    for min_new_components in (2, 1, 0):
        for character in characters_by_frequency:
            if len(selected) == capacity:
                break
            components = trees.get_components(character)
            if character not in selected and len(components - covered) >= min_new_components:
                selected[character] = None
                covered |= components
    return "".join(selected)
