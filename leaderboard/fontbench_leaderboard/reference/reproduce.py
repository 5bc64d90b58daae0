"""`fontbench reproduce`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.commands.report import print_report
from fontbench.config.checks import check_choice
from fontbench.config.compose import compose_config
from fontbench.config.generation import list_generation_changes
from fontbench.config.overrides import parse_list, parse_overrides
from fontbench.config.schema import Settings
from fontbench.results.result import Result, find_results
from fontbench.runs.data import open_benchmark
from fontbench.runs.directory import get_result_directory, get_run_directory
from fontbench.runs.pipeline import run
from fontbench_leaderboard.reference.bundling import (
    export_bundled_results,
    is_complete,
    remove_older_revisions,
)

log = logging.getLogger(__name__)
BASELINES = ("funit", "dgfont", "cffont", "mxfont", "lffont", "agisnet", "fgtr", "vqfont", "fontdiffuser")
MODELS = ("fsfont", "redraw", *BASELINES)  # DM-Font needs data=hangul


def _list_ablations(*options: str) -> list[str]:
    """Each option alone, then all together."""
    return [*options, " ".join(options)]


FSFONT_ABLATIONS = _list_ablations(
    "model.sam=false", "model.self_reconstruction=false", "model.reference_selection=false"
)
DEFAULT_PARTS = "methods,ablations,seeds,fgtr,longer"  # they need only the starter pack
PARTS = {
    "methods": [f"model={model} metrics=all" for model in MODELS],
    "ablations": [f"model=fsfont {options}" for options in FSFONT_ABLATIONS],
    "seeds": [f"model={model} seed={seed} metrics=all" for seed in (1, 2) for model in ("fsfont", "redraw")],
    "fgtr": [f"model=fgtr {options}" for options in _list_ablations("model.lsam=false", "model.agm=false")],
    "longer": [
        f"model=fsfont trainer.images=160000 trainer.previews=20 {recipe} metrics=all"
        # The same network under both recipes. Batch size 32 is the paper's; the preset would override it.
        for recipe in ("recipe=short", "recipe=published recipe.narrow=true trainer.batch=32")
    ],
    "medium": [f"preset=medium model={model} metrics=all" for model in ("fsfont", "redraw")],
    "medium_ablations": [
        f"preset=medium model=fsfont {options} metrics=all" for options in (*FSFONT_ABLATIONS, "seed=1")
    ],
    "medium_baselines": [
        f"preset=medium model={job} metrics=all"
        for job in (*BASELINES, "fsfont generation.tuning_steps=100", "redraw generation.tuning_steps=0")
    ],
    "hangul": [f"data=hangul data.size=64 model={model}" for model in ("fsfont", "dmfont", "redraw")],
    "standard": [f"model={model} preset=standard" for model in ("fsfont", "redraw")],
}


@dataclass
class ReproduceConfig:
    parts: str = DEFAULT_PARTS
    results: Path = Path("runs")
    ship: Path | None = None


def reproduce_results(arguments: Sequence[str]) -> None:
    config = compose_config(ReproduceConfig, parse_overrides(arguments))
    for part in (parts := parse_list(config.parts) or [""]):
        check_choice("parts", part, PARTS)
    jobs = [job for part in parts for job in PARTS[part]]
    results: dict[Path, Result] = {}
    for index, job in enumerate(jobs, 1):
        settings = compose_config(Settings, {"results": str(config.results)} | parse_overrides(job.split()))
        protocol = open_benchmark(settings).protocol
        run_name = Path(get_run_directory(settings, protocol).name)
        # A job that only changes generation options has its result inside another job's run.
        name = get_result_directory(
            run_name, settings.faces, protocol, None, list_generation_changes(settings)
        )
        if not (config.ship and is_complete(config.ship / name)):
            log.info("Job %d of %d: %s", index, len(jobs), job)
            results |= (job_results := run(settings))
            if config.ship:
                export_bundled_results(job_results, config.results, config.ship)
        if config.ship:  # for a skipped job too, whose process may have stopped just after the export
            remove_older_revisions(config.ship / name, config.ship)
    print_report(find_results(config.ship) if config.ship else results)
