"""The code pages that a font declares, by which Windows and Office choose a font for a script."""

from collections.abc import Iterable

from fontTools.unicodedata import script

from fontbench_datasets.characters.lists import NAMED_SETS

# Bits of the OS/2 table's ulCodePageRange1.
SCRIPT_BITS = {"Latn": 0, "Cyrl": 2, "Grek": 3, "Thai": 16, "Hira": 17, "Kana": 17, "Hang": 19}
HAN_STANDARDS = {18: ("gb2312", "gb2312-1"), 20: ("big5", "big5-1"), 17: ("shift_jis", "jis1")}  # codec, list
MIN_COVERAGE = 0.9


def compute_code_page_range(characters: Iterable[str]) -> int:
    """Ideographs declare the standard that encodes the most of them, and any other that they nearly cover."""
    scripts = {character: script(character) for character in characters if character.isalpha()}
    bits = {SCRIPT_BITS[name] for name in set(scripts.values()) & SCRIPT_BITS.keys()}
    if ideographs := "".join(character for character, name in scripts.items() if name == "Hani"):
        sizes = {bit: len(ideographs.encode(codec, "ignore")) for bit, (codec, _) in HAN_STANDARDS.items()}
        bits.add(max(sizes, key=lambda bit: (sizes[bit], bit in bits)))
        for bit, (_, list_name) in HAN_STANDARDS.items():
            standard = NAMED_SETS[list_name]()
            if len(scripts.keys() & standard) >= MIN_COVERAGE * len(standard):
                bits.add(bit)
    return sum(1 << bit for bit in bits)
