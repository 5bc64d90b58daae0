"""`fontbench verify`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fontbench.config.checks import select_metrics
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.errors import FontbenchError, UserError
from fontbench.results.result import Result
from fontbench.results.submission_checks import check_submission
from fontbench.runs.stored_scoring import build_evaluation, open_store
from fontbench.runs.verification import find_differences

MAX_LISTED_DIFFERENCES = 8  # for each metric


@dataclass
class VerifyConfig(Settings):
    submission: Path | None = None


def command(arguments: Sequence[str]) -> None:
    config = compose_config(VerifyConfig, values := parse_overrides(arguments))
    if (path := config.submission) is None or not path.is_file():
        raise UserError("submission= must name a file that `fontbench submit` wrote")
    result = check_submission(path)
    names = _select_metric_names(result, config) if "metrics" in values else list(result.metrics)
    if missing_names := [name for name in names if name not in config.metric]:
        raise UserError(
            f"{path} has scores of {', '.join(missing_names)}, which is not installed; "
            "install its plugin, or name the other metrics with metrics="
        )
    store = open_store(config, result.protocol.size) if "data" in values else None
    evaluation = build_evaluation(result.protocol, replace(config, metrics=",".join(names)), store)
    differences = find_differences(path, result, evaluation)

    print(f"{result.method_info.model}, under protocol {result.protocol.id}:")
    for name, items in differences.items():
        is_same_version = result.metrics[name].version == evaluation.metric_versions[name]
        remark = (
            "" if is_same_version else " (submitted from another version of the metric, or other options)"
        )
        print(f"  {name}: {f'{len(items):,} value(s) differ' if items else 'agrees'}{remark}")
        for item in items[:MAX_LISTED_DIFFERENCES]:
            print(f"    {item.subject}: stated {item.stated:.6g}, recomputed {item.recomputed:.6g}")
    if unchecked_names := [name for name in result.metrics if name not in names]:
        print(f"  not checked: {', '.join(unchecked_names)}")
    if different_names := [name for name, items in differences.items() if items]:
        raise FontbenchError(f"the glyphs of {path} do not give its scores of {', '.join(different_names)}")
    print(f"Verified: the glyphs give the stated scores of {', '.join(differences)}.")


def _select_metric_names(result: Result, settings: Settings) -> list[str]:
    if not (names := [entry.name for entry in select_metrics(settings) if entry.name in result.metrics]):
        raise UserError(
            f"metrics={settings.metrics} has none of the submission's: {', '.join(result.metrics)}"
        )
    return names
