"""`scores.csv`: every metric's value for every glyph."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from fontbench.errors import UserError
from fontbench.files import write_bytes
from fontbench.results.result import GLYPH_SCORES, Result
from fontbench.results.result_files import open_result_file
from fontbench.results.score_matrices import KEY_COLUMNS, REPAIR_ADVICE, read_score_matrices


def write_glyph_scores(directory: Path, table: pd.DataFrame) -> None:
    write_bytes(directory / GLYPH_SCORES, table.to_csv(index=False, float_format="%.6f").encode("utf-8-sig"))


def read_glyph_scores(directory: Path) -> pd.DataFrame:
    path = directory / GLYPH_SCORES
    try:
        with open_result_file(path) as file:
            table = pd.read_csv(file, encoding="utf-8-sig", dtype=str, keep_default_na=False)
        numeric_columns = ["complexity", *table.columns.drop(KEY_COLUMNS)]
        return table[KEY_COLUMNS[:-1]].join(table[numeric_columns].replace("", "nan").astype(float))
    except ValueError, KeyError:
        raise UserError(f"{path} is damaged; {REPAIR_ADVICE}") from None


def read_verified_glyph_scores(directory: Path, result: Result, metrics: Collection[str]) -> pd.DataFrame:
    """The columns of `metrics`, after checking that they reproduce the per-font means of `result`."""
    read_score_matrices(directory, result, metrics)
    table = read_glyph_scores(directory)
    return table[[*KEY_COLUMNS, *(name for name in table.columns if name in metrics)]]
