"""How files are named after characters."""

import re
import unicodedata

_CODE_POINT = re.compile(r"(?:U\+|uni|u|0x)?([0-9A-F]{4,6})", re.IGNORECASE)


def parse_character_name(name: str) -> str | None:
    """The character that `永`, `U+6C38`, `uni6C38` or `6C38` stands for."""
    if match := _CODE_POINT.fullmatch(name):
        code_point = int(match[1], 16)
        name = chr(code_point) if code_point <= 0x10FFFF else ""
    elif len(name) > 1:
        name = unicodedata.normalize("NFC", name)  # macOS stores Hangul names decomposed
    return name if len(name) == 1 and unicodedata.category(name) not in ("Cc", "Cs") else None


def get_file_stem(character: str) -> str:
    """The character itself where no file system folds it into another, else `U+0041`."""
    is_caseless_letter = unicodedata.category(character) == "Lo"
    is_normalized = unicodedata.is_normalized("NFC", character)
    return character if is_caseless_letter and is_normalized else f"U+{ord(character):04X}"
