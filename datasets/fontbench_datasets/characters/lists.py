"""Named character sets, and the ways in which a user may write a list of characters."""

import logging
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from fontTools.unicodedata import script, script_name

from fontbench.errors import UserError, format_truncated_list, make_unknown_name_error
from fontbench.files import read_text
from fontbench.protocol.definition import sort_by_hash
from fontbench_datasets.characters import split_list_items
from fontbench_datasets.characters.list_files import read_json_characters, read_words
from fontbench_datasets.characters.notation import (
    MAX_CHARACTERS,
    expand_range,
    expand_word,
    is_alphabet_run,
    is_bare_code_point,
    split_words,
)

log = logging.getLogger(__name__)
FREQUENCY_FILE = Path(__file__).with_name("frequency.txt")
COMMON_COUNT, UNSEEN_COUNT = 3396, 500  # as in the FSFont paper
MAX_EXPANDED_COUNT = 20_000_000  # with repeats, which overlapping ranges multiply
_FILE_NAME = re.compile(r".*[^.]\.[A-Za-z]{2,5}")
# The name of a national standard, or a word in lower, upper or title case.
_SET_NAME = re.compile(
    r"(?i:gb|big-?5|jis|ks)[-+\w]*|(?:[A-Za-z][a-z]{2,}|[A-Z]{3,})(?:[-+_\d][-+\w]*)?", re.ASCII
)
_LITERAL_RANGES = re.compile(r"(?:\w-\w)+")


def _decode_rows(codec: str, first: int, last: int) -> str:
    """The characters in some rows of a two-byte national standard, in its EUC encoding."""
    codes = (bytes((row, cell)) for row in range(first, last + 1) for cell in range(0xA1, 0xFF))
    return "".join(code.decode(codec, errors="ignore") for code in codes)


def _decode_big5(first: int, last: int) -> str:
    """Big5 encodes two characters twice, and NFC merges each pair."""
    cells = {*range(0x40, 0x7F), *range(0xA1, 0xFF)}
    data = b"".join(code.to_bytes(2) for code in range(first, last + 1) if code & 0xFF in cells)
    return unicodedata.normalize("NFC", data.decode("big5"))


def get_gb2312_level_1() -> str:
    return _decode_rows("gb2312", 0xB0, 0xD7)


@cache
def get_characters_by_frequency() -> str:
    """GB2312 level 1, most frequent first."""
    return "".join(read_text(FREQUENCY_FILE).split())


def get_common_characters() -> str:
    return get_characters_by_frequency()[:COMMON_COUNT]


def get_hangul_syllables() -> str:
    """The 2,350 of KS X 1001."""
    return _decode_rows("euc_kr", 0xB0, 0xC8)


NAMED_SETS: dict[str, Callable[[], str]] = {
    "common": get_common_characters,
    "gb2312-1": get_characters_by_frequency,
    "gb2312": lambda: get_characters_by_frequency() + _decode_rows("gb2312", 0xD8, 0xF7),
    "big5-1": lambda: _decode_big5(0xA440, 0xC67E),
    "big5": lambda: _decode_big5(0xA440, 0xC67E) + _decode_big5(0xC940, 0xF9D5),
    "jis1": lambda: _decode_rows("euc_jp", 0xB0, 0xCF),
    "hangul": get_hangul_syllables,
    "latin": lambda: string.ascii_letters + string.digits,
}


def select_unseen(characters: str, count: int | None = None) -> str:
    """The unseen characters: by default the same fraction as in the open corpus."""
    if count is None:
        count = max(1, round(len(characters) * UNSEEN_COUNT / COMMON_COUNT))
    return "".join(sort_by_hash(characters, "unseen")[:count])


def parse_characters(text: str, encoding: str | None = None) -> str:
    """The union of a list's items: sets' names, .txt or .json files, code points, ranges and characters.

    `encoding` is that of the files. The size and the scripts of the result are logged.
    """
    items = split_list_items(text)
    characters = _deduplicate((part for item in items for part in _read_item(item, encoding)), text)
    log.info("Character list %s: %s", text[:200], describe_characters(characters))
    return characters


def _read_item(item: str, encoding: str | None) -> Iterator[str]:
    if item.lower().endswith(".json"):
        yield read_json_characters(Path(item), encoding)
    elif item.lower().endswith(".txt"):
        yield from map(expand_word, dict.fromkeys(read_words(Path(item), encoding)))
    elif _FILE_NAME.fullmatch(item) and not re.search(r"\.\.[A-F]{4}$", item, re.IGNORECASE):
        raise UserError(f"{item} looks like a file's name; save the list as .txt or .json")
    else:
        yield from map(_read_typed_word, split_words(item, decimal_ranges=True))


def _read_typed_word(word: str) -> str:
    """Refuses a word that is more likely a name or a number than a list of its own characters."""
    if word.lower() in NAMED_SETS:
        return NAMED_SETS[word.lower()]()
    if is_bare_code_point(word):
        raise UserError(f"{word} could be a code point or text; write U+{word}, or space the characters")
    if _LITERAL_RANGES.fullmatch(word):
        return "".join(expand_range(ord(ends[0]), ord(ends[2])) for ends in re.findall("...", word))
    is_name_or_number = _SET_NAME.fullmatch(word) or re.fullmatch("[0-9]{3,}", word)
    if is_name_or_number and not is_alphabet_run(word):
        error = make_unknown_name_error("character set", word, NAMED_SETS)
        raise UserError(f"{error} (to list these characters themselves, put spaces between them)")
    return expand_word(word)


def count_scripts(characters: str) -> Counter[str]:
    """By Unicode's script names. Digits, punctuation and symbols are `Common`."""
    return Counter(script_name(script(character)) for character in characters)


def describe_characters(characters: str) -> str:
    counts = count_scripts(characters).most_common()
    scripts = format_truncated_list(f"{count:,} {name}" for name, count in counts)
    return f"{len(characters):,} character{'s' * (len(characters) != 1)} ({scripts})"


def extract_characters(text: str) -> str:
    """The distinct characters of running text."""
    return _deduplicate([unicodedata.normalize("NFC", text)], "the text")


def _deduplicate(parts: Iterable[str], source_name: str) -> str:
    distinct: dict[str, None] = {}
    expanded_count = 0
    for part in parts:
        if (expanded_count := expanded_count + len(part)) > MAX_EXPANDED_COUNT:
            raise UserError(f"{source_name[:80]} expands to more than {MAX_EXPANDED_COUNT:,} code points")
        distinct |= dict.fromkeys(part)
    characters = "".join(filter(_is_visible, distinct))
    if not 0 < len(characters) <= MAX_CHARACTERS:
        raise UserError(
            f"{source_name[:80]} has {len(characters):,} characters; give 1 to {MAX_CHARACTERS:,}"
        )
    return characters


def _is_visible(character: str) -> bool:
    is_invisible = character.isspace() or unicodedata.category(character) in ("Cc", "Cf", "Cs")
    return not is_invisible and not unicodedata.name(character, "").startswith("VARIATION SELECTOR")
