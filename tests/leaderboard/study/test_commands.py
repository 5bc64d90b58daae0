import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from fontbench.files import write_record
from fontbench.results.result import RESULT, find_results
from fontbench_leaderboard.board.collection import collect_results, get_first_run
from fontbench_leaderboard.study.creation import find_default_table, select_default_rows
from fontbench_leaderboard.study.session import Answer, RaterSession
from fontbench_leaderboard.study.store import StudyStore

FEW_TRIALS = "style=2", "accuracy=0"


def test_create_is_idempotent_for_a_seed(study_store, study, cli):
    assert study.key in cli("study", "create", "style=4", "accuracy=2").out
    assert "Study 2" in cli("study", "create", "style=4", "accuracy=2", "seed=1").out
    first, second = study_store.list_studies()
    assert (first.key, first.design) == (study.key, study.design)
    assert first.design.trials != second.design.trials


def test_create_finds_a_study_stored_by_the_first_release(cli):
    shutil.unpack_archive(Path(__file__).parents[2] / "assets" / "stored" / "1.zip", ".")
    assert "Study 1:" in cli("study", "create", "models=fsfont,content", "style=2", "accuracy=1").out
    store = StudyStore(Path("runs"))
    (study,) = store.list_studies()
    assert [vote.selected_options for vote in store.list_votes(study)] == [[0]]


def test_models_and_runs_select_the_methods(results_directory, study_store, cli):
    assert "nearest (control)" in cli("study", "create", "models=funit,nearest", *FEW_TRIALS).out
    runs = ",".join(map(str, sorted(results_directory.glob("outside-*"))[:2]))
    cli("study", "create", f"runs={runs}", *FEW_TRIALS)
    assert [len(study.design.methods) for study in study_store.list_studies()] == [2, 2]


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("models=funit", "two or more .* from: .*nearest"),
        ("models=funit,nearst", "did you mean nearest"),
        ("style=500", "fewer style and accuracy trials"),
        ("style=-1", "-1 style trials .* out of range"),
        ("seed=-1", "seed=-1 is out of range"),
        ("runs=nowhere,else", "has no result"),
        ("results=nowhere shipped=false", "no results in .*nowhere"),
        (f"name={'x' * 101} style=2 accuracy=0", "the name has 101 characters"),
        ("split=ufo", "UFSC, UFUC"),
        ("preset=quick shipped=false", "choose from: smoke$"),
        ("faces=validation", "choose from: test$"),
        ("protocol=abc shipped=false", "choose from: [0-9a-f]{12}$"),
    ],
)
def test_create_rejects_an_invalid_option(study_store, cli, option, expected):
    assert re.search(expected, cli.run_expecting_error("study", "create", *option.split()))
    assert not study_store.list_studies()


def test_the_listed_table_options_are_accepted(results_directory, cli):
    shutil.rmtree(next(results_directory.glob("funit-*")))  # leaves tables without a preset
    for directory, result in find_results(results_directory).items():
        other_result = msgspec.structs.replace(
            result, protocol=msgspec.structs.replace(result.protocol, id="z")
        )
        write_record(results_directory / "other" / directory.name / RESULT, other_result)
    options = cli.run_expecting_error("study", "create").partition("choose one: ")[2].split(", ")
    assert "Study 1" in cli("study", "create", *min(options).split(), *FEW_TRIALS).out


def test_too_few_glyphs_for_any_study(cli, smoke_options):
    cli("run", "model=content", *smoke_options, "scored=1")
    assert "score more characters" in cli.run_expecting_error("study", "create", "models=content,blank")


def test_create_rejects_glyphs_that_differ_from_the_scored_ones(results_directory, cli):
    first, second, _ = results_directory.glob("outside-*")
    shutil.copy(first / "glyphs.npz", second / "glyphs.npz")
    assert second.name in cli.run_expecting_error("study", "create", *FEW_TRIALS)


def test_advised_commands_keep_a_custom_results_directory(results_directory, cli):
    option = f"results={results_directory.rename(results_directory.with_name('other'))}"
    assert f"`fontbench study create {option}`" in cli.run_expecting_error("study", "votes", option)
    assert f"`fontbench leaderboard share=true {option}`" in cli("study", "create", option, *FEW_TRIALS).out


def test_votes_lists_the_valid_study_ids(study, cli):
    assert cli.run_expecting_error("study", "votes", "study=5").endswith("choose from: 1")


def test_votes_exports_every_displayed_glyph_and_escapes_formulas(study_store, study, cli, external_names):
    session = RaterSession(study_store, study, 0)
    for step in range(12):
        session.submit_answer(Answer(step, frozenset([2]), 5))
    rows = cli("study", "votes").rows
    assert len(rows) == 48
    assert all((row["picked"] == "1") == (row["position"] == "2") for row in rows)
    methods = {row["method"].removesuffix(" (outside)") for row in rows if row["check"] == "0"}
    assert {external_names[0], "'=1+1", external_names[2]} < methods
    assert {row["method"] for row in rows if row["check"] == "1"} == {"real", "damaged"}


def test_create_does_not_overwrite_a_damaged_database(study_store, cli):
    study_store.path.write_bytes(b"no database" * 100)
    assert "study.sqlite" in cli.run_expecting_error("study", "create", *FEW_TRIALS, status=1)
    assert study_store.path.read_bytes() == b"no database" * 100


def test_shipped_rows_fill_in_for_the_models_that_the_user_has_not_run(cli):
    table = find_default_table(collect_results(Path("runs"), include_bundled=True).tables)
    preset, rows = table.preset, select_default_rows(table)[:3]
    directory, result = get_first_run(rows[0])
    own_info = msgspec.structs.replace(result.method_info, changes=(), seed=7)
    shutil.copytree(directory, "runs/own")
    write_record(Path("runs/own", RESULT), msgspec.structs.replace(result, method_info=own_info))
    options = f"models={','.join(row.method_info.model for row in rows)}", f"preset={preset}", *FEW_TRIALS
    cli("study", "create", *options)
    cli("study", "create", *options, "shipped=true")
    designs = [study.design for study in StudyStore(Path("runs")).list_studies()]
    assert [sorted("shipped" in method.label for method in design.methods) for design in designs] == [
        [False, True, True],
        [False, True, True, True],
    ]


def test_a_study_from_its_name_to_its_deletion(study_store, study, cli):
    cli("study", "create", "name=主实验", "code=C0DE", *FEW_TRIALS)
    assert cli.run_expecting_error("study", "close").endswith("one of: 1, 2")
    assert "(closed," in cli("study", "close", "study=1").out
    assert "It is closed" in cli("study", "create", "style=4", "accuracy=2").out
    cli("study", "edit", "study=1", "name=pilot", "leaderboard=true")
    assert "(open," in cli("study", "reopen", "study=pilot").out
    first, second = cli("study", "list").out.splitlines()
    assert re.match(r"Study 1: pilot .*on the leaderboard", first)
    assert re.match(r"Study 2: 主实验 .*answers, completion code C0DE", second)
    assert "confirm=true" in cli.run_expecting_error("study", "delete", "study=2")
    cli("study", "delete", "study=2", "confirm=true")
    assert [study.name for study in study_store.list_studies()] == ["pilot"]


@pytest.mark.parametrize(("reply", "expected_count"), [("y\n", 0), ("\n", 1), ("", 1)])
def test_delete_asks_in_a_terminal(study_store, study, cli, monkeypatch, reply, expected_count):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True, readline=lambda: reply))
    assert "permanently? [y/N]" in cli.run_unchecked("study", "delete", "study=1").out
    assert len(study_store.list_studies()) == expected_count


def test_the_exports_have_the_participant_ids(study_store, study, cli):
    rater_id = study_store.get_rater_id(study, "participant:P01", register=True)
    RaterSession(study_store, study, rater_id).submit_answer(Answer(0, frozenset([2]), 5))
    assert {row["participant"] for row in cli("study", "votes").rows} == {"P01"}
    (row,) = cli("study", "raters").rows
    assert (row["participant"], row["answers"], row["finished"]) == ("P01", "1", "0")
