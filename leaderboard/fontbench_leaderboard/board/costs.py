"""What a row cost to train and to run."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from fontbench.results.table import Row


@dataclass(frozen=True)
class Cost:
    """Means over a row's seeds. Times are comparable only on the same hardware."""

    parameters: int | None
    images: int | None
    minutes: float | None
    glyphs_per_second: float | None
    hardware: str


def get_hardware_suffixes(rows: Iterable[Row]) -> dict[str, str]:
    """Hardware name -> the suffix for its training times. It is empty if all rows have the same hardware."""
    names = sorted({compute_cost(row).hardware for row in rows} - {""})
    return {name: f" ({index})" if len(names) > 1 else "" for index, name in enumerate(names, 1)}


def _compute_mean(values: Iterable[float | None]) -> float | None:
    non_null = [value for value in values if value is not None]
    return fmean(non_null) if non_null else None


def compute_cost(row: Row) -> Cost:
    method_infos = [result.method_info for result in row.results.values()]
    training_infos = [method_info.training for method_info in method_infos if method_info.training]
    return Cost(
        parameters=row.method_info.parameters or None,
        images=training_infos[0].images if training_infos else None,
        minutes=_compute_mean(training.seconds / 60 for training in training_infos),
        glyphs_per_second=_compute_mean(method_info.glyphs_per_second for method_info in method_infos),
        hardware="; ".join(sorted({training.hardware for training in training_infos})),
    )
