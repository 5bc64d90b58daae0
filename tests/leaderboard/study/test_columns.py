from pathlib import Path

import msgspec

from fontbench_leaderboard.study.analysis import analyse_votes
from fontbench_leaderboard.study.columns import add_study_columns, matches_table
from fontbench_leaderboard.study.design import StudyMethod
from fontbench_leaderboard.study.store import Study, Vote
from support.synthetic_results import build_synthetic_design, write_synthetic_results


def test_only_rows_with_the_displayed_glyphs_get_study_cells(load_table):
    write_synthetic_results(Path(), 3)
    study = Study(1, "key", build_synthetic_design(method_count=2, style_count=6))
    votes = [Vote(rater_id, index, [0, 1], [1], 900) for rater_id in range(6) for index in range(6)]
    table = add_study_columns(load_table(Path()), study, analyse_votes(study.design, votes))
    cells = [row.cells.get("user_s") for row in table.blocks[0].rows]
    assert [cell and (cell.estimate.mean, cell.best) for cell in cells] == [(0, False), (1, True), None]
    assert table.columns[-1].label == "User(S)"


def test_a_study_matches_only_a_table_with_its_split_and_glyphs(load_table):
    write_synthetic_results(Path(), 2)
    table, design = load_table(Path()), build_synthetic_design()
    assert matches_table(Study(1, "key", design), table)
    for change in ({"split": "UFSC"}, {"protocol": "other"}, {"methods": [StudyMethod("m0", "other")]}):
        assert not matches_table(Study(1, "key", msgspec.structs.replace(design, **change)), table)
