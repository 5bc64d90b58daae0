"""Selects the reference characters whose components cover the most of a target set."""

from collections import Counter
from functools import cache

from fontbench.protocol.components import ComponentTrees
from fontbench_datasets.characters.decompositions import get_decompositions
from fontbench_datasets.characters.lists import get_characters_by_frequency

CANDIDATE_COUNT = 1500  # the greedy search considers only this many of the most frequent characters


@cache
def build_component_trees(characters: str) -> ComponentTrees:
    frequent = get_characters_by_frequency()
    return ComponentTrees(get_decompositions(characters + frequent), frequent)


def select_covering_characters(count: int, targets: str, existing: str = "") -> str:
    """Greedy weighted set cover of the components that `existing` lacks, padded with frequent characters.

    A component's weight is the number of `targets` that have it, plus those that have it in that position.
    """
    trees, frequent = build_component_trees(targets + existing), get_characters_by_frequency()

    def get_elements(character: str) -> set[object]:
        return {*trees.get_components(character), *trees.get_positioned_components(character)}

    weights = Counter(element for character in targets for element in get_elements(character))
    for character in existing:
        for element in get_elements(character):
            del weights[element]
    candidates = {c: get_elements(c) for c in frequent[:CANDIDATE_COUNT] if c not in existing}
    selected = ""
    while len(selected) < count and candidates:
        best = max(candidates, key=lambda c: sum(weights[element] for element in candidates[c]))
        if not sum(weights.pop(element, 0) for element in candidates.pop(best)):
            break
        selected += best
    padding = "".join(c for c in frequent if c not in selected and c not in existing)
    return (selected + padding)[:count]


def find_uncovered_characters(targets: str, existing: str) -> str:
    """Those of `targets` that have no component in common with `existing`."""
    trees = build_component_trees(targets + existing)
    covered = {component for character in existing for component in trees.get_components(character)}
    return "".join(c for c in targets if c not in existing and covered.isdisjoint(trees.get_components(c)))
