"""The character lists and the mapping of FSFont's released code, where a directory has them."""

from dataclasses import dataclass
from pathlib import Path

from fontbench.errors import UserError
from fontbench_datasets.characters.list_files import parse_json_character, read_json
from fontbench_datasets.characters.lists import parse_characters


@dataclass(frozen=True)
class OfficialLayout:
    seen: str
    unseen: str
    mapping: dict[str, str]

    @property
    def references(self) -> str:
        return "".join(dict.fromkeys("".join(self.mapping.values())))


def read_layout(root: Path) -> OfficialLayout:
    """Each part is empty where its file is absent."""

    def find_file(name: str) -> Path | None:
        return next((path for path in (root / name, root / "meta" / name) if path.is_file()), None)

    seen, unseen = (
        parse_characters(str(path)) if (path := find_file(f"{split}_unis.json")) else ""
        for split in ("train", "val")
    )
    mapping = {}
    if path := find_file("cr_mapping.json"):
        table = read_json(path)
        if not isinstance(table, dict) or not all(isinstance(row, list) for row in table.values()):
            raise UserError(f'{path} must map characters to lists of references, as in {{"6C38": ["6C34"]}}')
        mapping = {
            parse_json_character(path, key): "".join(
                parse_json_character(path, reference) for reference in row
            )
            for key, row in table.items()
        }
    return OfficialLayout(seen, unseen, mapping)
