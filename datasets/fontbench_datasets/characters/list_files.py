"""Reads a character list from a `.txt` or `.json` file, and refuses lines that are not characters."""

import json
import re
import unicodedata
from pathlib import Path

from fontbench.errors import UserError
from fontbench.glyphs.names import parse_character_name
from fontbench_datasets.characters.notation import is_alphabet_run, is_bare_code_point, is_range, split_words

MAX_FILE_BYTES = 16 * 2**20
MIN_DISTINCT_FRACTION = 0.9  # of a list's ideographs and syllables; running text repeats more of them
_COMMENT = re.compile(r"^\s*(?:#[\s#\w]|//).*|\s#\s.*")


def read_list_text(path: Path, encoding: str | None = None) -> str:
    """Without `encoding`, the file is UTF-8, or UTF-16 if its byte order mark says so."""
    with path.expanduser().open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, the limit for a character list")
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except LookupError:
        raise UserError(
            f"encoding={encoding} is unknown; use a name such as gbk, big5 or shift_jis"
        ) from None
    except UnicodeError:
        raise UserError(
            f"{path} is not {encoding or 'UTF-8'} text; save it as UTF-8, or name its encoding, as in "
            "encoding=gbk (data.encoding=gbk for a data set)"
        ) from None


def read_words(path: Path, encoding: str | None) -> list[str]:
    """The words of a text file, as `split_words` gives them, without comments."""
    lines = {}
    for line_number, line in enumerate(read_list_text(path, encoding).splitlines(), 1):
        if words := split_words(_strip_comment(line), decimal_ranges=False):
            lines[line_number] = words
    if problem := _find_bare_code_points(lines) or _find_table(lines) or _find_heading(lines):
        line_number, description = problem
        raise UserError(f"{path}, line {line_number}: {description}")
    return [word for words in lines.values() for word in words]


def _strip_comment(line: str) -> str:
    if (match := _COMMENT.search(line)) is None:
        return line
    is_symbol_list = re.fullmatch(r"\s*#(?:\s+[^\w\s](?:\s+\S)*)?\s*", match[0])  # as in `! " # $ %`
    return line if is_symbol_list else line[: match.start()]


def _find_bare_code_points(lines: dict[int, list[str]]) -> tuple[int, str] | None:
    matches = [number for number, words in lines.items() if all(map(is_bare_code_point, words))]
    if not matches or 2 * len(matches) < len(lines):
        return None
    word = lines[matches[0]][0]
    return matches[0], f"{word} could be a code point or text; write U+{word}, and start a header with #"


def _find_table(lines: dict[int, list[str]]) -> tuple[int, str] | None:
    """Most lines of a table have one character or code point beside a count, a reading or a name."""
    rows = [number for number, words in lines.items() if _is_table_row(words, len(lines) > 1)]
    if not rows or 2 * len(rows) < len(lines):
        return None
    excerpt = " ".join(lines[rows[0]])[:40]
    return rows[0], f"`{excerpt}` looks like a row of a table; keep only the column of characters"


def _is_table_row(words: list[str], is_one_of_several: bool) -> bool:
    text = " ".join("一" if is_range(word) else word for word in words)
    classes = "".join("c" if _is_caseless(c) else "a" if c.isalnum() else " " for c in text)
    is_short = len(words) <= 8
    if is_one_of_several:
        return is_short and "a" in classes and re.search("(?<!c)c(?!c)", classes) is not None
    return is_short and classes.count("c") == 1 and any(map(_is_ascii_word, words))


def _find_heading(lines: dict[int, list[str]]) -> tuple[int, str] | None:
    """A first line above single characters, or a line of ASCII words in a list of another script."""
    if not lines:
        return None
    (first_number, first_words), *other_lines = lines.items()
    headings = []
    if (
        len(other_lines) > 1
        and all(len(words) == 1 and _is_item(words[0]) for _, words in other_lines)
        and not all(_is_item(word) or is_alphabet_run(word) for word in first_words)
    ):
        headings = [first_number]
    else:
        words = [word for line_words in lines.values() for word in line_words]
        items = [*filter(is_range, words), *filter(_is_caseless, "".join(words))]
        if items and len(set(items)) >= MIN_DISTINCT_FRACTION * len(items):
            headings = [
                number
                for number, words in lines.items()
                if all(map(str.isascii, words)) and any(map(_is_ascii_word, words))
            ]
    if not headings:
        return None
    excerpt = " ".join(lines[headings[0]])[:40]
    return headings[0], f"`{excerpt}` looks like a header; start it with #, or put each character on a line"


def _is_item(word: str) -> bool:
    return len(unicodedata.normalize("NFC", word)) == 1 or is_range(word)


def _is_caseless(character: str) -> bool:
    return unicodedata.category(character) == "Lo"


def _is_ascii_word(word: str) -> bool:
    runs = [] if is_range(word) else re.findall(r"[A-Za-z0-9]{2,}", word)
    return not all(map(is_alphabet_run, runs))


def read_json(path: Path, encoding: str | None = None) -> object:
    try:
        return json.loads(read_list_text(path, encoding))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON ({error})") from None


def read_json_characters(path: Path, encoding: str | None) -> str:
    if not isinstance(items := read_json(path, encoding), list):
        raise UserError(f'{path} must hold a list, such as ["4E00", "永"]')
    return "".join(parse_json_character(path, item) for item in items)


def parse_json_character(path: Path, item: object) -> str:
    if not isinstance(item, str) or (character := parse_character_name(item)) is None:
        raise UserError(f'{path} holds {item!r:.40}, which is no character; write "永" or "6C38", in quotes')
    return character
