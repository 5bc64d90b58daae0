import csv
from dataclasses import replace
from pathlib import Path

import msgspec

from fontbench_leaderboard.board.costs import get_hardware_suffixes
from fontbench_leaderboard.board.standings import (
    build_standings_layout,
    format_standings_csv,
    list_exclusions,
    rank_rows,
)
from support.synthetic_results import write_synthetic_results


def test_the_best_row_is_first_in_either_direction(load_table):
    write_synthetic_results(Path(), 12)
    table = load_table(Path())
    for column in table.columns:
        rows = rank_rows(table, column).blocks[0].rows
        means = [row.cells[column.name].estimate.mean for row in rows]
        assert means == sorted(means, reverse=column.higher_is_better)
        assert rows[0].rank[0] == 1 < rows[-1].rank[0]


def test_the_csv_has_the_rows_and_costs_of_the_screen(load_table):
    write_synthetic_results(Path(), 4)
    table = rank_rows(table := load_table(Path()), table.columns[2])
    layout = build_standings_layout(table)
    screen_rows = [dict(zip(layout.header, cells, strict=True)) for cells in layout.blocks[0][1]]
    assert layout.header[:4] == ["Method", "Rank", "Given", "SSIM ↑"]
    assert [(row["Method"].text, row["Training"].text) for row in screen_rows] == [
        (row["label"], f"{float(row['minutes']):.1f} min")
        for row in csv.DictReader(format_standings_csv(table).splitlines())
    ]


def test_an_exclusion_hides_the_rows_that_have_or_do_not_declare_its_fact(load_table):
    write_synthetic_results(Path(), 1)
    (row,) = load_table(Path()).blocks[0].rows
    method_infos = [
        msgspec.structs.replace(row.method_info, shots=shots, test_time_tuning=tuning)
        for shots, tuning in ((3, False), (100, True), (None, None))
    ]
    exclusions = list_exclusions([replace(row, method_info=method_info) for method_info in method_infos])
    assert list(exclusions) == ["tuning", "faces", "data", "references-3"]
    for name in ("tuning", "references-3"):
        assert list(map(exclusions[name].allows, method_infos)) == [True, False, False]


def test_times_from_different_hardware_get_suffixes(load_table):
    write_synthetic_results(Path(), 3)
    assert get_hardware_suffixes(load_table(Path()).blocks[0].rows) == {"none": ""}
    path = next(Path().glob("*/result.json"))
    path.write_text(path.read_text().replace('"hardware": "none"', '"hardware": "a GPU"'))
    assert get_hardware_suffixes(load_table(Path()).blocks[0].rows) == {"a GPU": " (1)", "none": " (2)"}


def test_smoke_results_get_no_rank(session_results, load_table):
    table = load_table(session_results)
    assert "Rank" not in build_standings_layout(rank_rows(table, table.columns[0])).header
