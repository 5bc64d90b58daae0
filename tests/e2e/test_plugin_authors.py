import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from fontbench.plugins.registry import get_registry

TUTORIAL = Path(__file__).parents[2] / "docs" / "plugins.md"
FAULTY = """
    import torch
    from fontbench.methods import Generator
    from fontbench.plugins import GeneratorEntry, hookimpl

    class Faulty(Generator):
        def __init__(self, config, context):
            super().__init__(config, context)
            self.unsaved = torch.rand(())
            self.register_buffer("calls", torch.zeros(()))

        def adapt(self, references):
            return references.images.mean()

        def generate(self, state, characters):
            images = self.context.content(characters)
            return {output}

    @hookimpl
    def fontbench_generators():
        return [GeneratorEntry(name="faulty", summary="", target="faulty:Faulty")]
"""


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("images[0]", "tensor of shape"),
        ("images * 255", "outside [0, 1]"),
        ("images / 0 * 0", "NaN"),
        ("images.misspelt", "AttributeError"),
        ("torch.rand_like(images)", "two calls of Faulty.generate"),
        ("images * state + 0 * self.calls.add_(1)", "changed a weight or a buffer"),
        ("images", "two fonts give the same glyphs"),
        ("images.mean(0).expand_as(images) * state", "depends on the others in its batch"),
        ("images * state * self.unsaved", "outside parameters and buffers"),
    ],
)
def test_check_names_each_violation_in_one_line(cli, install_plugin, smoke_options, output, expected):
    install_plugin("faulty", FAULTY.format(output=output))
    line = cli.run_expecting_error("plugin", "check", "model=faulty", *smoke_options, status=1)
    assert line.startswith("error: faulty fails")
    assert expected in line


@pytest.mark.slow
def test_a_new_plugin_installs_and_runs(cli, smoke_options, monkeypatch):
    *install, _, directory = shlex.split(cli("plugin", "new", "my-net").out.splitlines()[1])
    assert install[0] == sys.executable
    offline = ["--no-index", "--no-build-isolation", "--target=site"]
    subprocess.run([*install, *offline, directory], check=True, capture_output=True)
    monkeypatch.syspath_prepend(Path("site").absolute())
    get_registry.cache_clear()
    try:
        exec(
            Path("my-net/tests/test_contract.py").read_text()
            + "\ntest_the_method_passes_the_conformance_checks()",
            {},
        )
        assert "my-net (short" in cli("run", "model=my-net", *smoke_options).out
        assert "is taken" in cli.run_expecting_error("plugin", "new", "my-net")
    finally:
        get_registry.cache_clear()


def test_a_new_plugin_overwrites_nothing_and_needs_a_plain_name(cli):
    Path("mine").mkdir()
    assert "already exists" in cli.run_expecting_error("plugin", "new", "mine")
    for name in ("../up", "two words", 'quote"', "9lives"):
        assert "give one name" in cli.run_expecting_error("plugin", "new", name)


def test_the_tutorials_code_runs(cli, install_plugin):
    blocks = dict(
        re.findall(r"```python\n# (\w+)\.py\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    )
    install_plugin("extras", blocks.pop("extras"))
    for name, source in blocks.items():
        Path("site", f"{name}.py").write_text(textwrap.dedent(source), encoding="utf-8")
    cli("plugin", "check", "model=bolder")
    cli("run", "model=bolder", "data=boxes", "metrics=l1,ink_error")
    errors = {row["model"]: float(row["ink_error"]) for row in cli("report", "format=csv").rows}
    assert errors["bolder"] < errors["content"] < errors["blank"]
