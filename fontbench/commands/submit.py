"""`fontbench submit`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.commands.score import DECLARATIONS
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench.files import read_record
from fontbench.output_paths import check_overwrite
from fontbench.results.result import RESULT, Result
from fontbench.results.submission import SUFFIX, write_submission

log = logging.getLogger(__name__)


@dataclass
class SubmitConfig:
    run: Path | None = None
    out: Path | None = None
    replace: bool = False


def command(arguments: Sequence[str]) -> None:
    config = compose_config(SubmitConfig, parse_overrides(arguments))
    if config.run is None or config.out is None:
        raise UserError(f"give run=DIR, the directory of a result, and out=FILE{SUFFIX}")
    if not (config.run / RESULT).is_file():
        raise UserError(
            f"{config.run} has no {RESULT}; name the directory of a result of `fontbench run`, "
            "`evaluate` or `score`"
        )
    check_overwrite(config.out, config.replace)
    result = read_record(config.run / RESULT, Result)
    write_submission(config.out, config.run, result)

    method_info, protocol = result.method_info, result.protocol
    undeclared = [f"{name}=" for name in DECLARATIONS if getattr(method_info, name) is None]
    if undeclared and method_info.kind == "outside":
        log.warning(
            "not declared: %s; add them to `fontbench score`, and submit again", ", ".join(undeclared)
        )
    print(
        f"Wrote {config.out} ({config.out.stat().st_size / 1000:,.0f} kB): "
        f"{sum(protocol.pairs.values()):,} glyphs of {method_info.model} under protocol {protocol.id}, "
        f"scored with {', '.join(result.metrics)}."
    )
