"""`fontbench plugin new`."""

import re
import shlex
import sys
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from fontbench.errors import UserError
from fontbench.files import write_bytes
from fontbench.plugins.registry import get_registry


def command(arguments: Sequence[str]) -> None:
    name = arguments[0].removeprefix("name=") if len(arguments) == 1 else ""
    if not re.fullmatch(r"[A-Za-z]([-_]?[A-Za-z0-9]){0,40}", name) or name == "null":
        raise UserError("give one name of Latin letters, digits, - and _, as in `fontbench plugin new mynet`")
    directory, package = Path(name), f"fontbench_{name.lower().replace('-', '_')}"
    if name in get_registry().generators or find_spec(package):
        raise UserError(f"{name} is taken by an installed plugin; choose another name")
    if directory.exists():
        raise UserError(f"./{name} already exists; choose another name, or move it away")
    for path in (
        "pyproject.toml",
        f"{package}/__init__.py",
        f"{package}/method.py",
        "tests/test_contract.py",
    ):
        template = files("fontbench.plugins") / "template" / f"{Path(path).name}.in"
        text = Template(template.read_text(encoding="utf-8")).substitute(name=name, package=package)
        write_bytes(directory / path, text.encode())
    print(f"Wrote ./{name}. The method is in {directory / package / 'method.py'}. Next:")
    # A bare `pip` may belong to another environment, where fontbench would never find the plugin.
    print(f"  {shlex.quote(sys.executable)} -m pip install -e ./{name}")
    print(f"  fontbench plugin check model={name}\n  fontbench run model={name}")
