"""Flat component lists, for methods that take component labels."""

from fontbench.protocol.components import ComponentTrees

MAX_DEPTH, MAX_PARTS = 6, 14
UNDECOMPOSED = 0  # the one component of a character that has no known part


class Primitives:
    """Splits a character until each part is a conspicuous component that does not split into others.

    Repeats are kept and bare strokes are dropped. IDs come from the `seen` characters alone.
    """

    def __init__(self, trees: ComponentTrees, seen: str) -> None:
        self._trees = trees
        self._cache: dict[str, tuple[int, ...]] = {}
        vocabulary = sorted({part for character in seen for part in self._decompose(character, 0)})
        self._ids = {name: index for index, name in enumerate(vocabulary, UNDECOMPOSED + 1)}

    def __len__(self) -> int:
        return len(self._ids) + 1

    def __call__(self, character: str) -> tuple[int, ...]:
        if character not in self._cache:
            ids = tuple(self._ids[part] for part in self._decompose(character, 0) if part in self._ids)
            self._cache[character] = ids or (UNDECOMPOSED,)
        return self._cache[character]

    def _decompose(self, node: str, depth: int) -> list[str]:
        conspicuous, split = self._trees.conspicuous, self._trees.table.get(node)
        parts = split.parts if split and depth < MAX_DEPTH else ()
        if node in conspicuous and (len(parts) < 2 or not conspicuous.issuperset(parts)):
            return [node]
        return [primitive for part in parts for primitive in self._decompose(part, depth + 1)][:MAX_PARTS]
