import csv
import importlib
import io
import os
import shutil
import signal
import sys
import textwrap
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from fontbench.cli import main
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.generation import load_references
from fontbench.plugins.registry import get_registry
from fontbench.plugins.revisions import DECLARED_SOURCES_VARIABLE, declare_sources
from fontbench.runs.data import open_benchmark
from support.synthetic import HANGUL_MODELS, SYLLABLES, build_store

BROWSER_TIMEOUT = 120_000  # milliseconds; the app starts slowly while other tests use every core
settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Stores go to a temporary directory. Pretrained weights stay in Hugging Face's cache."""
    from huggingface_hub.constants import HF_HUB_CACHE

    directory = tmp_path_factory.mktemp("cache")
    Path(HF_HUB_CACHE).mkdir(parents=True, exist_ok=True)
    (directory / "weights").symlink_to(HF_HUB_CACHE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FONTBENCH_CACHE", str(directory))
        yield directory


@pytest.fixture(scope="session", autouse=True)
def declared_sources(tmp_path_factory):
    """Declares the checkout's source, so that an edit adds no `code=` to the labels that tests expect."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(DECLARED_SOURCES_VARIABLE, str(tmp_path_factory.mktemp("sources") / "declared.json"))
        declare_sources()
        yield


@pytest.fixture(autouse=True)
def change_to_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


class CommandRunner:
    def __init__(self, capsys):
        self.capsys = capsys

    def run_unchecked(self, *arguments):
        status = main(list(map(str, arguments)))
        return CommandResult(status, *self.capsys.readouterr())

    def __call__(self, *arguments):
        result = self.run_unchecked(*arguments)
        assert result.status == 0, result.err
        return result

    def run_expecting_error(self, *arguments, status=2):
        """The one line that a failed command ends with."""
        result = self.run_unchecked(*arguments)
        assert result.status == status, result.err
        errors = result.err[result.err.index("error: ") :].splitlines()
        assert len(errors) == 1, result.err
        return errors[0]


@pytest.fixture
def cli(capsys):
    return CommandRunner(capsys)


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return build_store(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="session")
def smoke_options(store):
    """Options for a run of a few steps on a few 32 px glyphs."""
    return [
        "preset=smoke",
        "data=store",
        f"data.path={store.directory}",
        "metrics=l1,ssim",
        "trainer.precision=float32",
        "trainer.device=cpu",
    ]


@pytest.fixture(scope="session")
def get_model_options(smoke_options, tmp_path_factory):
    """`model=` and the smoke options, with a store of a script that the model supports."""
    hangul_store = build_store(tmp_path_factory.mktemp("hangul"), characters=SYLLABLES)

    def get(model):
        data_options = [f"data.path={hangul_store.directory}"] if model in HANGUL_MODELS else []
        return [f"model={model}", *smoke_options, *data_options]

    return get


@pytest.fixture(scope="session")
def build_factory(get_model_options):
    """Builds the generator factory that a run with these options would use."""

    def build(*options):
        model_options = get_model_options(parse_overrides(options)["model"])
        config = compose_config(Settings, parse_overrides([*model_options, *options]))
        return GeneratorFactory.from_settings(config, open_benchmark(config))

    return build


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    """Installs a module of this source as a plugin, through a real entry point."""
    site, names = tmp_path / "site", []

    def install(name, source):
        metadata = site / f"{name}-1.0.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[fontbench]\n{name} = {name}\n")
        (site / f"{name}.py").write_text(textwrap.dedent(source), encoding="utf-8")
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        names.append(name)
        get_registry.cache_clear()

    yield install
    get_registry.cache_clear()
    for name in names:
        sys.modules.pop(name, None)


@pytest.fixture
def probe(install_plugin):
    install_plugin(
        "probe", (Path(__file__).parent / "support" / "probe_plugin.py").read_text(encoding="utf-8")
    )
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    yield importlib.import_module("probe")
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture
def build_untrained_generator(build_factory):
    """A model's generator as the evaluator builds it, and the references of a test face."""

    def build(*options):
        torch.manual_seed(0)
        factory = build_factory(*options)
        return factory.build_for_inference(), load_references(factory.benchmark, "test5")

    return build


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=BROWSER_TIMEOUT)
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-quic", "--disable-gpu"]
        )
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Opens pages, each in a browser profile of its own."""
    with ExitStack() as contexts:

        def open_page(**options):
            context = contexts.enter_context(browser.new_context(**options))
            context.set_default_timeout(BROWSER_TIMEOUT)
            return context.new_page()

        yield open_page


def pytest_addoption(parser):
    parser.addoption("--record-pins", action="store_true", help="overwrite the pinned losses and state dicts")
