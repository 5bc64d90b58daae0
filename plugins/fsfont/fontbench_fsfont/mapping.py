"""The content-reference mapping: which k of a font's references are shown for each character."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle, islice
from random import Random

from fontbench.protocol.components import ComponentTrees


class ReferenceMapping:
    """A lookup table for one set of references, filled on demand."""

    def __init__(
        self, references: str, trees: ComponentTrees, shots: int, specified: Mapping[str, str]
    ) -> None:
        """`specified` holds the data set's own choices, which take precedence."""
        self._references, self._trees, self._shots, self._specified = references, trees, shots, specified
        self._table: dict[str, str] = {}
        self._indices_by_component: dict[str, list[int]] = defaultdict(list)
        for index, reference in enumerate(references):
            for component in trees.get_components(reference):
                self._indices_by_component[component].append(index)

    def get_best(self, target: str) -> str:
        if target not in self._table:
            specified = [r for r in self._specified.get(target, "") if r in self._references and r != target]
            self._table[target] = self._pad(specified or self._select_greedily(target), target)
        return self._table[target]

    def sample_random(self, target: str, seed: int) -> str:
        """Table 2, without reference selection: any references that share a component with `target`."""
        candidates = self._list_candidates(target)
        sample = Random(f"{target}{seed}").sample(candidates, min(self._shots, len(candidates)))
        return self._pad(sample, target)

    def _list_candidates(self, target: str) -> list[str]:
        components = self._trees.get_components(target)
        indices = {index for component in components for index in self._indices_by_component[component]}
        return [self._references[index] for index in sorted(indices) if self._references[index] != target]

    def _select_greedily(self, target: str) -> list[str]:
        """Each next reference covers the most components of `target` that are still uncovered.

        Ties go to the larger overlap, then to more components in the same position, then to the earlier one.
        """
        trees = self._trees
        components, positioned = trees.get_components(target), trees.get_positioned_components(target)
        uncovered, candidates, selected = set(components), self._list_candidates(target), list[str]()

        def score_reference(reference: str) -> tuple[int, int, int]:
            shared = components & trees.get_components(reference)
            same_position = positioned & trees.get_positioned_components(reference)
            return len(uncovered & shared), len(shared), len(same_position)

        while candidates and len(selected) < self._shots:
            selected.append(best := max(candidates, key=score_reference))
            candidates.remove(best)
            uncovered -= trees.get_components(best)
        return selected

    def _pad(self, selected: list[str], target: str) -> str:
        """Exactly `shots` references: `selected` repeated, or the font's first ones if it is empty."""
        pool = selected or self._references.replace(target, "") or self._references
        return "".join(islice(cycle(pool), self._shots))
