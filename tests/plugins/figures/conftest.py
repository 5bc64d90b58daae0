from functools import cache

import pytest

from fontbench.cli import main
from fontbench.runtime.device import Hardware
from fontbench_figures.loaded_run import LoadedRun

SMALL_FSFONT = "model=fsfont model.width=4"
# Without the convolutions, which are local whatever the mask.
PLAIN_FGTR = "model=fgtr model.depthwise_conv=false model.overlapping_patches=false model.fan_in_init=false"


RUN_OPTIONS = {
    "full": SMALL_FSFONT,
    "no sam": f"{SMALL_FSFONT} model.sam=false",
    "lsam": PLAIN_FGTR,
    "no lsam": f"{PLAIN_FGTR} model.lsam=false",
}


@pytest.fixture(scope="session")
def get_run_directory(tmp_path_factory, smoke_options):
    """Returns the directory of a run of `RUN_OPTIONS`, which is trained on first use."""

    @cache
    def train_run(name):
        results = tmp_path_factory.mktemp("runs")
        short_run_options = "trainer.images=4", "trainer.previews=0", "metrics=none", "recipe.rate=1e-5"
        assert (
            main(
                [
                    "run",
                    *smoke_options[:3],
                    *RUN_OPTIONS[name].split(),
                    *short_run_options,
                    f"results={results}",
                ]
            )
            == 0
        )
        return next(results.glob("*/config.yaml")).parent

    return train_run


@pytest.fixture(scope="session")
def text(store):
    return store.catalogue.unseen[:3]


@pytest.fixture(scope="session")
def load_run(get_run_directory, text):
    def load(name, precision="auto", **options):
        return LoadedRun(get_run_directory(name), text, Hardware.select("cpu", precision), **options)

    return load
