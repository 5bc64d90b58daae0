"""Training curves, from a run's TensorBoard events or a bundled result's CSV file."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from fontbench.errors import UserError
from fontbench.results.labels import format_row_label
from fontbench.results.table import Row
from fontbench.runs.directory import find_run_directory

MAX_POINTS_PER_CURVE = 400
CURVE_FILE = "curve.csv"
COLUMN_TYPES = {"curve": "str", "images": "int64", "value": "float64"}
COLUMNS = list(COLUMN_TYPES)


def is_validation_curve(curve_name: str) -> bool:
    """Only these are comparable across methods: every other curve is a method-specific loss."""
    return curve_name.startswith("validation/")


def _find_event_files(result_directory: Path) -> list[Path]:
    run_directory = find_run_directory(result_directory)
    return sorted((run_directory / "tensorboard").glob("events.*")) if run_directory else []


@lru_cache(64)
def _read_scalars(event_directory: Path, _file_sizes: tuple[int, ...]) -> list[tuple[str, int, float]]:
    """`_file_sizes` invalidates the cache when the event files grow."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator  # slow to import

    logging.getLogger("tensorboard").setLevel(logging.ERROR)  # it logs a warning for every resumed run
    events = EventAccumulator(str(event_directory), {"scalars": MAX_POINTS_PER_CURVE, "images": 1}).Reload()
    return [
        (tag, point.step, point.value) for tag in events.Tags()["scalars"] for point in events.Scalars(tag)
    ]


def _has_bundled_curve(result_directory: Path) -> bool:
    """Also true of a shipped result that `rescore` has copied."""
    return (result_directory / CURVE_FILE).is_file()


def has_curves(row: Row) -> bool:
    return any(_find_event_files(directory) or _has_bundled_curve(directory) for directory in row.results)


def read_run_curves(result_directory: Path) -> pd.DataFrame:
    if _has_bundled_curve(result_directory):
        try:
            return pd.read_csv(result_directory / CURVE_FILE, dtype=COLUMN_TYPES)[COLUMNS]
        except ValueError, KeyError:
            raise UserError(f"{result_directory / CURVE_FILE} is damaged; delete it") from None
    files = _find_event_files(result_directory)
    points = _read_scalars(files[0].parent, tuple(file.stat().st_size for file in files)) if files else []
    return pd.DataFrame(points, columns=COLUMNS)


def read_curves(rows: Sequence[Row]) -> pd.DataFrame:
    points = [
        (format_row_label(row, seeds=False), result.method_info.seed, *point)
        for row in rows
        for directory, result in row.results.items()
        for point in read_run_curves(directory).itertuples(index=False)
    ]
    return pd.DataFrame(points, columns=["method", "seed", *COLUMNS])
