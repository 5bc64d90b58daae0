"""A character's component tree and its mapped references: the FSFont paper's Figures 4 and 8."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from statistics import fmean

from fontbench.glyphs.store import Pixels
from fontbench.protocol.components import CONSPICUOUS_DEPTH, ComponentTrees
from fontbench_figures.loaded_run import LoadedRun
from fontbench_figures.markup import render_template


@dataclass(frozen=True)
class Node:
    name: str
    column: float
    depth: int
    is_conspicuous: bool
    children: list[Node]

    def iter_nodes(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.iter_nodes()


@dataclass(frozen=True)
class Tree:
    root: Node
    glyph: Pixels
    start_column: float
    common_components: frozenset[str]  # of the character and its references

    @property
    def end_column(self) -> float:
        return self.start_column + max(node.column for node in self.root.iter_nodes()) + 1


def _lay_out_tree(trees: ComponentTrees, character: str) -> Node:
    """Each leaf takes one column, and a parent is centred over its children."""
    columns = count()

    def build_node(name: str, depth: int) -> Node:
        decomposition = trees.table.get(name) if depth < CONSPICUOUS_DEPTH else None
        children = [build_node(part, depth + 1) for part in decomposition.parts] if decomposition else []
        column = fmean(child.column for child in children) if children else next(columns)
        return Node(name, column, depth, name in trees.conspicuous, children)

    return build_node(character, 0)


def _build_row(run: LoadedRun, face: str, character: str) -> list[Tree]:
    trees, lookup = run.generator.context.trees, run.get_lookup(face, character)
    references = "".join(dict.fromkeys(lookup.references)) if lookup else ""
    common = trees.get_components(character) & frozenset().union(*map(trees.get_components, references))
    row = [Tree(_lay_out_tree(trees, character), run.read_content(character), 0, common)]
    for reference, glyph in zip(references, run.benchmark.store.faces[face].read(references), strict=True):
        row.append(Tree(_lay_out_tree(trees, reference), glyph, row[-1].end_column + 1, common))
    return row


def render_figures(runs: Sequence[LoadedRun], faces: Sequence[str], characters: str) -> list[bytes]:
    rows = [_build_row(runs[0], faces[0], character) for character in characters]
    column_count = max(row[-1].end_column for row in rows)
    return [render_template("components.svg", rows=rows, column_count=column_count)]
