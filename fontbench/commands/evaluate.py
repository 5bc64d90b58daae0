"""`fontbench evaluate`."""

from collections.abc import Callable, Sequence
from functools import partial

from fontbench.commands.sweep import parse_jobs, run_jobs
from fontbench.errors import UserError
from fontbench.runs.pipeline import Results, evaluate_run

OPTIONS = (
    *("faces", "references", "metrics", "results", "data", "preset", "scored"),
    *("trainer.device", "trainer.devices", "trainer.precision", "trainer.compile"),
)
OPTION_PREFIXES = ("data.", "metric.", "model.", "generation.")


def command(arguments: Sequence[str]) -> None:
    run_jobs({name: _make_job(values) for name, values in parse_jobs(arguments).items()})


def _make_job(values: dict[str, str]) -> Callable[[], Results]:
    if not (run := values.pop("run", None)):
        raise UserError("name a run directory with run=DIR, or a model's shipped weights with run=NAME")
    for key in values:
        if key not in OPTIONS and not key.startswith(OPTION_PREFIXES):
            raise UserError(
                f"{key} is not an option of evaluate; it takes run, {', '.join(OPTIONS)}, "
                "and generation.*, data.*, metric.* and the model's generation options"
            )
    return partial(evaluate_run, run, values)
