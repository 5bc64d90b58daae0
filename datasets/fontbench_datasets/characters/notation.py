"""The notation for code points and ranges, in typed lists and in files."""

import re
import unicodedata

from fontbench.errors import UserError

MAX_CHARACTERS = 65_535  # as many glyphs as a font can hold
_PREFIXED = r"(?:U\+[0-9A-F]{2,6}|(?:(?<![A-Z])uni|\\u|0x)[0-9A-F]{4,6})(?![0-9A-F?])"
_BARE = r"[0-9A-F]{4,6}(?![0-9A-Z])"
_DASH = r"[ \t]*(?:[-–—~～－]|\.\.\.?|to)[ \t]*"
_CODE_POINTS = re.compile(rf"({_PREFIXED})(?:{_DASH}({_PREFIXED}|{_BARE}))?", re.IGNORECASE)
_BARE_RANGE = re.compile(rf"(?<![^\s,;，、])({_BARE}){_DASH}({_BARE})", re.IGNORECASE)
_PREFIX = re.compile(r"U\+|uni|\\u|0x", re.IGNORECASE)
_CANONICAL = re.compile(r"U\+([0-9A-F]{4,6})-([0-9A-F]{4,6})")


def split_words(line: str, *, decimal_ranges: bool) -> list[str]:
    """Each code point or range becomes one word, `U+4E00-4E10`.

    Without `decimal_ranges`, a range with no prefix needs a digit from A to F, since 1990-2020 is text.
    """

    def format_range(match: re.Match[str]) -> str:
        first, last = (int(_PREFIX.sub("", end), 16) for end in (match[1], match[2] or match[1]))
        return f" U+{first:04X}-{last:04X} "

    def format_bare_range(match: re.Match[str]) -> str:
        return format_range(match) if decimal_ranges or not (match[1] + match[2]).isdecimal() else match[0]

    line = _BARE_RANGE.sub(format_bare_range, _CODE_POINTS.sub(format_range, line))
    return [word for word in re.split(r"[\s,;，、]+", line) if word]


def is_range(word: str) -> bool:
    return _CANONICAL.fullmatch(word) is not None


def is_bare_code_point(word: str) -> bool:
    return re.fullmatch(_BARE, word, re.IGNORECASE) is not None


def is_alphabet_run(word: str) -> bool:
    """Whether every character is next to its predecessor or successor in Unicode, as in `abcXYZ012`."""
    codes = [ord(character) for character in word]
    return all(
        code - 1 in codes[index - 1 : index] or code + 1 in codes[index + 1 : index + 2]
        for index, code in enumerate(codes)
    )


def expand_word(word: str) -> str:
    """The characters of a word from `split_words`. Code points are not normalised, and text is."""
    if match := _CANONICAL.fullmatch(word):
        return expand_range(int(match[1], 16), int(match[2], 16))
    if word[:2].upper() == "U+":
        raise UserError(f"{word[:40]} is not a code point; write U+4E00, or U+4E00-U+4EFF for a range")
    return unicodedata.normalize("NFC", word)


def expand_range(first: int, last: int) -> str:
    if not first <= last <= min(0x10FFFF, first + MAX_CHARACTERS - 1):
        raise UserError(
            f"U+{first:04X}-U+{last:04X} is not an ascending range of at most {MAX_CHARACTERS:,} code points"
        )
    return "".join(map(chr, range(first, last + 1)))
