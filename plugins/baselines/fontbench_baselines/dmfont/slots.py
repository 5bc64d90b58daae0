"""The three component slots of a Hangul syllable, by the arithmetic of the Unicode Standard, section 3.12."""

import numpy as np
from numpy.typing import NDArray

from fontbench.errors import UserError

SLOT_SIZES = 19, 21, 28  # initials, vowels and finals; the first final stands for none
SLOT_COUNT, COMPONENT_COUNT = len(SLOT_SIZES), sum(SLOT_SIZES)
FIRST_SYLLABLE, LAST_SYLLABLE = "가", "힣"


def is_syllable(character: str) -> bool:
    return FIRST_SYLLABLE <= character <= LAST_SYLLABLE


def split_syllables(characters: str) -> NDArray[np.int64]:
    """Component IDs, [characters, slots]. No ID occurs in two slots."""
    if unsupported := next((c for c in characters if not is_syllable(c)), None):
        raise UserError(
            f"dmfont needs fixed component slots, which only Hangul syllables have, and {unsupported} "
            "is not one; use data=hangul, or model=lffont for other scripts"
        )
    indices = np.array([ord(character) - ord(FIRST_SYLLABLE) for character in characters], np.int64)
    return np.stack(np.unravel_index(indices, SLOT_SIZES), 1) + np.cumsum((0, *SLOT_SIZES[:-1]))
