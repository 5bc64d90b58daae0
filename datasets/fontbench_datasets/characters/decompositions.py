"""One level of parts for each character: from the bundled table, a user's `ids.txt`, or Unicode."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from fontbench.errors import UserError
from fontbench.files import read_text
from fontbench.glyphs.store import Decomposition

BUNDLED_FILE = Path(__file__).with_name("decompositions.txt")
_RECORD = re.compile(r"^(\S+):([a-z0-9]+)\S*?\((\S*)\)$", re.MULTILINE)
_OPERAND_COUNTS = (
    dict.fromkeys("⿰⿱⿴⿵⿶⿷⿸⿹⿺⿻⿼⿽㇯", 2) | dict.fromkeys("⿲⿳", 3) | dict.fromkeys("⿾⿿〾", 1)
)
_IDS_TOKEN = re.compile(r"&[^;]+;|\{\d+\}|\S")
_STROKE_COUNTS = frozenset(map(chr, range(0x2460, 0x2474)))  # ③ stands for any three strokes
MAX_IDS_LENGTH = 200


def parse_cjk_decomp(text: str) -> dict[str, Decomposition]:
    """Gavin Grover's records, such as `剧:a(居,刂)`. What follows a `/` in the layout is dropped."""
    return {
        node: Decomposition(layout, tuple(parts.split(",")))
        for node, layout, parts in _RECORD.findall(text)
        if parts and parts != node
    }


@cache
def _load_bundled_table() -> dict[str, Decomposition]:
    return parse_cjk_decomp(read_text(BUNDLED_FILE))


def read_ids(path: Path) -> dict[str, Decomposition]:
    """cjkvi's `ids.txt`. Of several variants it takes the mainland one, else the untagged, else the first."""
    table: dict[str, Decomposition] = {}
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        fields = line.split()
        if not fields or line.lstrip().startswith(("#", ";")):
            continue
        try:
            _, character, *variants = fields
            tagged = [variant.partition("[") for variant in variants]
            sequence = min(tagged, key=lambda variant: ("G" not in variant[2], bool(variant[1])))[0]
            tokens = _IDS_TOKEN.findall(sequence)[::-1]
            if len(tokens) > MAX_IDS_LENGTH:
                raise ValueError
            root = _parse_node(tokens, table)
            if tokens:
                raise ValueError
        except ValueError, IndexError:
            raise UserError(f"{path}, line {line_number}, is not a record like `U+6797 林 ⿰木木`") from None
        if root != character and root[0] in _OPERAND_COUNTS:
            table[character] = table[root]
    if not table:
        raise UserError(f"{path} holds no record like `U+6797 林 ⿰木木`")
    return table


def _parse_node(tokens: list[str], table: dict[str, Decomposition]) -> str:
    """Pops one description from `tokens`. A nested one has no character, so its own text names it."""
    operator = tokens.pop()
    if operator not in _OPERAND_COUNTS:
        return operator
    parts = [_parse_node(tokens, table) for _ in range(_OPERAND_COUNTS[operator])]
    name = operator + "".join(parts)
    table[name] = Decomposition(operator, tuple(part for part in parts if part not in _STROKE_COUNTS))
    return name


def _decompose_with_unicode(node: str) -> Decomposition | None:
    """Hangul syllables into jamo, accented letters into letter and accent."""
    parts = unicodedata.normalize("NFD", node)
    return Decomposition(f"unicode{len(parts)}", tuple(parts)) if len(node) == 1 < len(parts) else None


def get_decompositions(
    characters: Iterable[str], table: Mapping[str, Decomposition] | None = None
) -> dict[str, Decomposition]:
    """The records of these characters and of all their parts."""
    table = _load_bundled_table() if table is None else table
    decompositions: dict[str, Decomposition] = {}
    pending = list(characters)
    while pending:
        node = pending.pop()
        if node not in decompositions and (decomposition := table.get(node) or _decompose_with_unicode(node)):
            decompositions[node] = decomposition
            pending += decomposition.parts
    return dict(sorted(decompositions.items()))
