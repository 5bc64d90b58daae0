"""Digests of Python source, and the modules that it imports. Nothing is imported to find them."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from fontbench.files import compute_digest

_DYNAMIC_IMPORTS = ("import_module", "__import__", "resolve_name")
_FORMATTING_FIELDS = ("ctx", "kind", "type_comment", "type_ignores")


class _ParsedModule(NamedTuple):
    digest: str
    imports: list[str]  # `from a import b` gives a.b, and `b` may be a module or an attribute
    has_dynamic_imports: bool


def compute_module_digests(roots: Iterable[str], excluded: tuple[str, ...] = ()) -> dict[str, str]:
    """The digest of each module in the import closure of `roots`, without the `excluded` packages.

    Imports are followed within fontbench and its plugins, but not into third-party libraries.
    """
    pending = list(roots)
    root_packages = {_get_top_level_name(name) for name in pending}
    # The modules beside a plugin that is not installed belong to its project.
    project_directories = {
        path.parent for name in root_packages for path in _find_locations(name) if not _is_installed(path)
    }
    locations: dict[str, list[Path]] = {}
    digests: dict[str, str] = {}
    visited: set[str] = set()
    while pending:
        name = pending.pop()
        if name in visited or any(f"{name}.".startswith(f"{package}.") for package in excluded):
            continue
        visited.add(name)
        top_level = _get_top_level_name(name)
        if top_level not in locations:
            is_plugin = top_level in root_packages or top_level.partition("_")[0] == "fontbench"
            locations[top_level] = [
                path for path in _find_locations(top_level) if is_plugin or path.parent in project_directories
            ]
        parent = name.rpartition(".")[0]
        if (path := _find_source_file(name, locations[top_level])) is None:
            pending += [parent] if parent and locations[top_level] else []
            continue
        module = _parse_module(path.read_bytes(), name if path.name == "__init__.py" else parent)
        digests[name] = module.digest
        pending += module.imports
        if module.has_dynamic_imports:
            pending += _list_submodules(locations[top_level])
    return digests


def compute_package_digest(module: str) -> str:
    """The digest of every file in the top-level package, which configs of format 1 store as `code=`."""
    sources: list[str | bytes] = []
    for location in _find_locations(_get_top_level_name(module)):
        for path in sorted(location.rglob("*.py")) if location.is_dir() else [location]:
            try:
                sources.append(ast.unparse(ast.parse(path.read_bytes())))
            except SyntaxError, ValueError:
                sources.append(path.read_bytes())
    return compute_digest(sources)[:6]


def _get_top_level_name(module: str) -> str:
    return module.partition(".")[0]


def _is_installed(path: Path) -> bool:
    """Whether an installer writes to its directory: site-packages, or that of `pip install --target`."""
    return any(path.parent.glob("*.dist-info/RECORD"))


def _find_locations(top_level: str) -> list[Path]:
    """The directories of a top-level package, or the file of a top-level module."""
    try:
        spec = find_spec(top_level)
    except ValueError:  # a script's `__main__` has no spec
        return []
    if spec is not None and spec.submodule_search_locations:
        return [Path(directory) for directory in spec.submodule_search_locations]
    return [Path(spec.origin)] if spec is not None and spec.has_location and spec.origin else []


def _find_source_file(module: str, locations: Iterable[Path]) -> Path | None:
    parts = module.split(".")[1:]
    for location in locations:
        base = location.joinpath(*parts)
        for path in (base / "__init__.py", base.with_suffix(".py")):
            if path.is_file():
                return path
    return None


def _list_submodules(locations: Iterable[Path]) -> Iterator[str]:
    for location in locations:
        for path in location.rglob("*.py"):
            yield ".".join(path.relative_to(location.parent).with_suffix("").parts).removesuffix(".__init__")


@lru_cache(1024)
def _parse_module(source: bytes, package: str) -> _ParsedModule:
    """The digest covers the syntax tree, without comments, docstrings or formatting.

    It omits empty fields, so that a Python release that adds a field to a node gives the same digest.
    """
    tokens: list[str] = []
    imports: list[str] = []

    def visit(value: object) -> None:
        match value:
            case ast.Constant():
                tokens.append(ascii(value.value))
            case ast.Expr(value=ast.Constant(value=str())):
                pass
            case ast.AST():
                if isinstance(value, ast.Import | ast.ImportFrom):
                    imports.extend(_list_imported_names(value, package))
                tokens.append(type(value).__name__)
                for name, child in sorted(vars(value).items()):
                    if child and name in value._fields and name not in _FORMATTING_FIELDS:
                        tokens.append(f"{name}=")
                        visit(child)
                tokens.append(")")
            case list():
                for item in value:
                    visit(item)
            case _:
                tokens.append(ascii(value))

    try:
        visit(ast.parse(source))
    except SyntaxError, ValueError:  # importing the module reports it
        tokens.append(source.hex())
    digest = hashlib.sha256(" ".join(tokens).encode()).hexdigest()[:12]
    return _ParsedModule(digest, imports, any(ascii(name) in tokens for name in _DYNAMIC_IMPORTS))


def _list_imported_names(node: ast.Import | ast.ImportFrom, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    else:
        with suppress(ImportError):  # a relative import beyond the top-level package
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
