"""`fontbench.load_results`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def load_results(
    results: str | Path = "runs",
    *,
    shipped: bool = False,
    models: str | Sequence[str] | None = None,
    preset: str | None = None,
    data: str | None = None,
    protocol: str | None = None,
    faces: str | None = None,
    given: str | None = None,
    max_references: int | None = None,
    by: str | None = None,
) -> pd.DataFrame:
    """The rows of `fontbench report format=csv` with these options: one for each method and split."""
    import pandas as pd

    from fontbench.commands.report import ReportConfig, build_report
    from fontbench.results.formats import build_records

    config = ReportConfig(
        results=Path(results).expanduser().resolve(),
        shipped=shipped,
        models=models if models is None or isinstance(models, str) else ",".join(models),
        preset=preset,
        data=data,
        protocol=protocol,
        faces=faces,
        given=given,
        max_references=max_references,
        by=by,
    )
    return pd.DataFrame([record for table in build_report(config) for record in build_records(table)])
