"""Component trees: which parts a character is made of, and the position of each."""

from collections import Counter
from collections.abc import Iterable, Mapping

from fontbench.glyphs.store import Decomposition

type Position = tuple[str, int]  # the layout of a node's parent, and the node's index in it

CONSPICUOUS_DEPTH = 2
CONSPICUOUS_COUNT = 374  # the size of the FSFont paper's set, which is not published
_STROKES = frozenset(map(chr, range(0x31C0, 0x31F0))) | frozenset("一丨丿丶乙乚乛亅")


class ComponentTrees:
    """The trees of a data set's characters.

    A component is conspicuous if it is no bare stroke and is among those that the most `seen`
    characters, two at least, contain within their top three levels.
    """

    def __init__(self, table: Mapping[str, Decomposition], seen: Iterable[str]) -> None:
        self.table = table
        character_counts = Counter(
            node for character in seen for node in {n for n, _ in self.get_top_levels(character)}
        )
        candidates = [node for node, count in character_counts.items() if count >= 2 and node not in _STROKES]
        self.conspicuous = frozenset(
            sorted(candidates, key=lambda n: (-character_counts[n], n))[:CONSPICUOUS_COUNT]
        )
        self._positioned_components: dict[str, frozenset[tuple[str, Position]]] = {}
        self._components: dict[str, frozenset[str]] = {}

    def get_top_levels(self, character: str) -> list[tuple[str, Position]]:
        """The nodes at levels 0 to 2, breadth first, each with its position."""
        level: list[tuple[str, Position]] = [(character, ("", 0))]
        nodes = list(level)
        for _ in range(CONSPICUOUS_DEPTH):
            level = [
                (part, (decomposition.layout, index))
                for node, _ in level
                if (decomposition := self.table.get(node))
                for index, part in enumerate(decomposition.parts)
            ]
            nodes += level
        return nodes

    def get_positioned_components(self, character: str) -> frozenset[tuple[str, Position]]:
        """The character's conspicuous components, each with its position."""
        if character not in self._positioned_components:
            nodes = self.get_top_levels(character)
            self._positioned_components[character] = frozenset(
                node for node in nodes if node[0] in self.conspicuous
            )
        return self._positioned_components[character]

    def get_components(self, character: str) -> frozenset[str]:
        """The character's conspicuous components."""
        if character not in self._components:
            self._components[character] = frozenset(
                node for node, _ in self.get_positioned_components(character)
            )
        return self._components[character]
