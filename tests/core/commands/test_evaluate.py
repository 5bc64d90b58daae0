import re

from fontbench.commands.evaluate import OPTIONS


def test_every_option_that_an_error_lists_is_accepted(cli, probe, smoke_options, store, tmp_path):
    cli("run", "model=probe", *smoke_options, "metrics=none")
    run_option = f"run={next(tmp_path.glob('runs/probe-*'))}"
    for key in ("seed", "metric", "trainer.images", "trainer.devicez", "facez"):
        error = cli.run_expecting_error("evaluate", run_option, f"{key}=1")
        assert re.search("it takes run, (.*), and", error)[1].split(", ") == list(OPTIONS)
    assert "there are no metric.l1.* options" in cli.run_expecting_error(
        "evaluate", run_option, "metric.l1.x=1"
    )
    assert (
        "none"
        not in cli.run_expecting_error("evaluate", run_option, "metrics=zzz").partition("choose from")[2]
    )

    values = ("validation", 2, "l1", "other", "store", "cpu", 1, "float32", "false")
    keys = [key for key in OPTIONS if key not in ("preset", "scored")]
    options = (f"{key}={value}" for key, value in zip(keys, values, strict=True))
    assert "a run keeps its protocol" in cli.run_expecting_error("evaluate", run_option, "preset=quick")
    assert "2 references" in cli("evaluate", run_option, *options, f"data.path={store.directory}").out
