"""Character lists, their frequency order and their decompositions."""

import os
from pathlib import Path

LIST_SUFFIXES = (".txt", ".json")


def split_list_items(text: str) -> list[str]:
    """The comma-separated items of a list. The name of an existing file is one item, even with a comma."""
    is_file = text.lower().endswith(LIST_SUFFIXES) and os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113
    return [text] if is_file else [item.strip() for item in text.split(",")]


def make_list_paths_absolute(text: str) -> str:
    return ",".join(
        str(Path(item).expanduser().absolute()) if item.lower().endswith(LIST_SUFFIXES) else item
        for item in split_list_items(text)
    )
