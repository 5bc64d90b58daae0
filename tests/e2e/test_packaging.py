import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    (path,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    return path


def find_required_distributions(requirements, extras, visited):
    for requirement in map(Requirement, requirements):
        marker, key = requirement.marker, (requirement.name, *sorted(requirement.extras))
        if key not in visited and (not marker or any(marker.evaluate({"extra": e}) for e in ("", *extras))):
            visited.add(key)
            yield (installed := distribution(requirement.name))
            yield from find_required_distributions(installed.requires or [], requirement.extras, visited)


@pytest.fixture(scope="module")
def site_directory(wheel, tmp_path_factory):
    """What `pip install .` gives: the wheel and its dependencies, without the dev extra."""
    directory = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(directory)
    paths = {
        Path(installed.locate_file(name))
        for installed in find_required_distributions(PROJECT["dependencies"], (), set())
        for name in set(re.findall(r"^[^/,]+", installed.read_text("RECORD"), re.MULTILINE))
        if name != ".."
    }
    for path in paths:
        (directory / path.name).symlink_to(path)
    return directory


def test_the_source_imports_only_what_a_plain_install_has(site_directory):
    available = {path.name.partition(".")[0] for path in site_directory.iterdir()} | sys.stdlib_module_names
    imported = set()
    for path in site_directory.glob("fontbench*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    assert "torch" in imported
    assert {name for name in imported if name.partition(".")[0] not in available} == set()


def test_the_wheel_declares_its_licence_and_notice_covers_its_data(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {name.rpartition(".dist-info/")[2]: archive.read(name) for name in archive.namelist()}
    assert b"\nLicense-Expression: Apache-2.0\n" in files["METADATA"]
    assert b"Apache License" in files["licenses/LICENSE"]
    notice = files["licenses/NOTICE"].decode()
    directories = set(re.findall(r"^  (\S+/)", notice, re.MULTILINE))
    assert all((ROOT / directory).is_dir() for directory in directories)
    prefixes = tuple(path[path.index("fontbench") :] for path in directories if "fontbench" in path)
    data_files = [name for name in files if name.endswith((".webp", ".xz", ".npz", ".safetensors", ".txt"))]
    assert [name for name in data_files if not name.startswith(prefixes)] == ["entry_points.txt"]
    assert "fontbench/metrics/lpips/heads.safetensors" in data_files


def test_only_the_dev_extra_caps_httpcore2():
    assert not [requirement for requirement in PROJECT["dependencies"] if requirement.startswith("httpcore")]


@pytest.mark.slow
def test_the_wheel_runs_outside_the_checkout_without_the_dev_extra(wheel, site_directory, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if name.endswith((".ttf", ".otf", ".ttc", ".woff2"))]
    code = (
        "import sys; from fontbench.cli import main;"
        "status = main('run model=fsfont preset=smoke trainer.images=4'.split());"
        "modules = [module for name, module in sys.modules.items() if name.startswith('fontbench')];"
        "print({module.__file__.startswith(sys.argv[1]) for module in modules});"
        "sys.exit(status)"
    )
    environment = os.environ | {
        "PYTHONPATH": str(site_directory),
        "FONTBENCH_CACHE": str(tmp_path / "cache"),
    }
    process = subprocess.run(
        [sys.executable, "-S", "-c", code, site_directory],
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert process.returncode == 0, process.stderr
    assert process.stdout.endswith("{True}\n")
    assert "code=" not in process.stdout  # the libraries beside it are not its edited source
