"""Hangul syllables: their fixed slots, and the few that cover the components of all others."""

import unicodedata
from itertools import product

from fontbench.glyphs.store import Decomposition
from fontbench.protocol.definition import sort_by_hash

SLOT_COUNT = 3  # initial, medial, final
_VOWELS_BELOW = frozenset("ᅩᅭᅮᅲᅳ")
_VOWELS_AROUND = frozenset("ᅪᅫᅬᅯᅰᅱᅴ")


def decompose_syllable(syllable: str) -> Decomposition:
    """The initial, the medial and any final, as conjoining jamo, so that no two slots share a component.

    The layout is one of six: a jamo's shape depends on the vowel's position and on whether a final exists.
    """
    jamo = tuple(unicodedata.normalize("NFD", syllable))
    position = "below" if jamo[1] in _VOWELS_BELOW else "around" if jamo[1] in _VOWELS_AROUND else "right"
    return Decomposition(f"hangul-{position}{len(jamo)}", jamo)


def select_covering_syllables(syllables: str) -> str:
    """A greedy cover of every jamo, and then of every jamo in every layout. Ties go by hash."""
    decompositions = {s: decompose_syllable(s) for s in sort_by_hash(syllables, "hangul")}
    jamo = {s: {(part, "") for part in d.parts} for s, d in decompositions.items()}
    variants = {s: {(part, d.layout) for part in d.parts} for s, d in decompositions.items()}
    selected = ""
    covered: set[tuple[str, str]] = set()
    for features, min_new_count in product((jamo, variants), range(SLOT_COUNT, 0, -1)):
        for syllable, syllable_features in features.items():
            if len(syllable_features - covered) >= min_new_count:
                selected += syllable
                covered |= jamo[syllable] | variants[syllable]
    return selected
