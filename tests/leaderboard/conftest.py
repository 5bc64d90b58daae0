import shutil

import numpy as np
import pytest
from PIL import Image

from fontbench.cli import main
from fontbench_leaderboard.board.collection import collect_results
from fontbench_leaderboard.board.standings import select_split
from fontbench_leaderboard.study.store import StudyStore


@pytest.fixture(scope="session")
def external_names():
    return "SECRETNAME", "=1+1", "<img src=x onerror=alert(1)>**b**"


@pytest.fixture(scope="session")
def session_results(tmp_path_factory, smoke_options, external_names):
    """A trained run, and three external methods: the ground truth shifted by 1, 2 and 3 pixels."""
    directory = tmp_path_factory.mktemp("leaderboard")
    options = [*smoke_options, "scored=12", f"results={directory / 'runs'}"]
    predictions = directory / "export" / "truth"
    assert main(["run", "model=funit", *options]) == 0
    assert main(["data", "export", f"out={predictions.parent}", "truth=true", *options[:-1]]) == 0
    for name in external_names:
        for path in predictions.rglob("*.png"):
            with Image.open(path) as image:
                shifted = np.roll(image, 1, 0)
            shifted[:, 0] = 77  # a one-pixel line, which a lossy format would alter
            Image.fromarray(shifted).save(path)
        assert main(["score", f"predictions={predictions}", f"name={name}", *options]) == 0
    return directory / "runs"


@pytest.fixture
def results_directory(session_results, tmp_path):
    """A writable copy of `session_results`, at the default `results=`."""
    return shutil.copytree(session_results, tmp_path / "runs")


@pytest.fixture
def study_store(results_directory):
    return StudyStore(results_directory)


@pytest.fixture
def study(study_store, cli):
    """4 methods, 6 trials and 6 attention checks."""
    cli("study", "create", "style=4", "accuracy=2")
    return study_store.list_studies()[0]


@pytest.fixture
def load_table():
    """Loads the UFUC split of a directory's first table."""
    return lambda directory: select_split(collect_results(directory, include_bundled=False).tables[0], "UFUC")
