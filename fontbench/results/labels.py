"""The names of rows: the full description, and the shortest that distinguishes a row within its table."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from fontbench.config.schema import RECIPES
from fontbench.plugins.registry import get_registry
from fontbench.results.result import MethodInfo
from fontbench.results.table import Row, Table


def format_row_label(row: Row, *, seeds: bool = True) -> str:
    seed_count = [f"{len(row.seeds)} seeds"] if seeds and len(row.seeds) > 1 else []
    return row.label or _join_label(row.method_info.model, [*_list_details(row), *seed_count])


def format_rank(rank: tuple[int, int] | None) -> str:
    return "" if rank is None else "–".join(map(str, dict.fromkeys(rank)))


def shorten_labels(table: Table, get_name: Callable[[MethodInfo], str | None] = lambda _: None) -> Table:
    """Drops the details that all trained rows share, such as the recipe, and states them in a note.

    A row that `get_name` names keeps only the details that distinguish it from others of that name.
    """
    rows = {next(iter(row.results)): row for block in table.blocks for row in block.rows if not row.label}
    details = {key: _list_details(row) for key, row in rows.items()}
    names = {key: get_name(row.method_info) for key, row in rows.items()}
    peers: dict[str | None, list[set[str]]] = defaultdict(list)
    for key, row in rows.items():
        if names[key] or row.method_info.kind == "method":
            peers[names[key]].append(set(details[key]))
    shared = {name: set.intersection(*sets) for name, sets in peers.items()}

    def shorten(row: Row) -> Row:
        if (key := next(iter(row.results))) not in rows:
            return row
        omitted = shared[names[key]] if names[key] or row.method_info.kind == "method" else set()
        kept = [detail for detail in details[key] if detail not in omitted]
        return replace(row, label=_join_label(names[key] or row.method_info.model, kept))

    terms = sorted(f"{detail} recipe" if detail in RECIPES else detail for detail in shared.get(None, ()))
    notes = [f"All trained rows: {', '.join(terms)}."] if terms else []
    blocks = [replace(block, rows=list(map(shorten, block.rows))) for block in table.blocks]
    return replace(table, blocks=blocks, notes=(*table.notes, *notes))


def _join_label(name: str, details: list[str]) -> str:
    return f"{name} ({', '.join(details)})" if details else name


def _list_details(row: Row) -> list[str]:
    method_info = row.method_info
    details = [method_info.remark, *_describe_origin(method_info), *method_info.variant, row.location]
    return list(filter(None, details))


def _describe_origin(method_info: MethodInfo) -> list[str]:
    """The recipe or the type of method, and each revision that is not the installed one."""
    if method_info.kind == "outside":
        return [method_info.kind]
    origin = [method_info.recipe if method_info.kind == "method" else method_info.kind]
    recipe, entry = RECIPES.get(method_info.recipe), get_registry().generators.get(method_info.model)
    if method_info.recipe and method_info.recipe_revision != (recipe.revision if recipe else 1):
        origin.append(f"recipe revision {method_info.recipe_revision}")
    if method_info.model_revision != (entry.revision if entry else 1):
        origin.append(f"model revision {method_info.model_revision}")
    return origin
