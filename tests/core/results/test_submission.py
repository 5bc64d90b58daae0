import hashlib
import io
import json
import pickle
import random
import shutil
import tracemalloc
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pytest

from fontbench.cli import main
from fontbench.errors import UserError
from fontbench.results import submission_checks
from fontbench.results.glyph_archive import read_result_glyphs
from fontbench.results.glyph_scores import read_glyph_scores
from fontbench.results.ground_truth import open_ground_truth
from fontbench.results.result import read_result
from fontbench.results.score_matrices import add_statistics
from fontbench.results.selection import load_results
from fontbench.results.submission import read_submission
from support.outside_results import score_shifted_truth

PATH = Path("inbox/mine.fontbench")
STORED_SAMPLES = sorted(Path(__file__).parents[2].glob("assets/stored/*.fontbench"))


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory, smoke_options):
    (directory,) = score_shifted_truth(tmp_path_factory.mktemp("submission"), smoke_options, ["mine"])
    assert main(["submit", f"run={directory}", f"out={directory.parents[1] / PATH.name}"]) == 0
    return directory


@pytest.fixture
def content(run_directory):
    PATH.parent.mkdir()
    return (run_directory.parents[1] / PATH.name).read_bytes()


@pytest.fixture
def members(content):
    return read_zip(content)


@pytest.fixture
def verify(cli, store):
    return lambda *options: cli.run_unchecked(
        "verify", f"submission={PATH}", "data=store", f"data.path={store.directory}", *options
    )


def read_zip(data):
    with ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def encode_zip(members, compression=ZIP_STORED):
    with ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def encode_array(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def edit_result(members, keys, value):
    node = record = json.loads(members["result.json"])
    *parents, last = keys.split("/")
    for key in parents:
        node = node[key]
    node[last] = value
    return members | {"result.json": json.dumps(record)}


def replace_arrays(members, arrays, compression=ZIP_DEFLATED):
    """The digest is updated too, as a forger would."""
    glyphs = encode_zip(read_zip(members["glyphs.npz"]) | arrays, compression)
    return edit_result(members | {"glyphs.npz": glyphs}, "glyphs_sha256", hashlib.sha256(glyphs).hexdigest())


def assert_refused(cli, message):
    files = set(Path().rglob("*"))
    assert message in cli.run_expecting_error("verify", f"submission={PATH}")
    errors = []
    assert not load_results(PATH.parent, shipped=False, on_skipped=errors.append)
    assert [message in error and error.isprintable() for error in errors] == [True]
    assert set(Path().rglob("*")) == files


def test_a_submission_reads_like_its_run(content, run_directory):
    PATH.write_bytes(content)
    ((path, result),) = load_results(PATH.parent, shipped=False).items()
    expected = add_statistics(run_directory, read_result(run_directory))
    assert (result.metrics, result.glyphs_sha256) == (expected.metrics, expected.glyphs_sha256)
    assert (result.method_info.changes, result.method_info.shots) == (("submitted",), 3)
    assert read_glyph_scores(path).equals(read_glyph_scores(run_directory))
    for task in open_ground_truth(run_directory.parent, result.protocol).index.tasks:
        assert np.array_equal(read_result_glyphs(path, task), read_result_glyphs(run_directory, task))


def test_a_submission_is_found_under_other_suffixes_and_other_archives_are_ignored(content):
    Path("inbox/nested").mkdir()
    for name in ("a.bin", "nested/b.zip"):
        Path("inbox", name).write_bytes(content)
    Path("inbox/other.zip").write_bytes(encode_zip({"notes.txt": "text"}))
    paths = load_results(PATH.parent, shipped=False, on_skipped=pytest.fail)
    assert [path.name for path in paths] == ["a.bin", "b.zip"]


@pytest.mark.parametrize("path", STORED_SAMPLES, ids=lambda path: path.name)
def test_a_stored_submission_verifies(cli, path):
    assert "l1: agrees" in cli("verify", f"submission={path}").out


def test_submit_is_reproducible_and_overwrites_only_on_request(cli, content, run_directory):
    PATH.write_text("earlier")
    assert "replace=true" in cli.run_expecting_error("submit", f"run={run_directory}", f"out={PATH}")
    cli("submit", f"run={run_directory}", f"out={PATH}", "replace=true")
    assert PATH.read_bytes() == content


def test_a_control_cannot_be_submitted(cli, run_directory):
    control = next(run_directory.parent.glob("controls/nearest-*"))
    assert "is a control" in cli.run_expecting_error("submit", f"run={control}", "out=a.fontbench")
    assert not list(Path().iterdir())


def test_an_honest_submission_verifies_and_nothing_is_written(verify, content):
    PATH.write_bytes(content)
    outcome = verify()
    assert (outcome.status, outcome.out.count("agrees")) == (0, 2)
    assert list(Path().rglob("*")) == [PATH.parent, PATH]
    assert "not checked: ssim" in verify("metrics=l1").out


def test_verify_names_a_forged_mean(verify, members):
    PATH.write_bytes(encode_zip(edit_result(members, "metrics/ssim/splits/UFUC/mean", 0.99)))
    outcome = verify()
    assert outcome.status == 1
    assert "l1: agrees" in outcome.out and "UFUC, mean: stated 0.99, recomputed" in outcome.out
    assert outcome.err.strip().endswith("its scores of ssim")


def test_verify_names_the_font_whose_glyphs_were_replaced(verify, members):
    blank = encode_array(np.full((6, 32, 32), 255, np.uint8))
    PATH.write_bytes(encode_zip(replace_arrays(members, {"test5/UFUC.npy": blank})))
    outcome = verify()
    assert outcome.status == 1
    assert "UFUC, test5: stated" in outcome.out and "UFSC" not in outcome.out


def test_verify_names_forged_glyph_scores_that_keep_the_mean(verify, members):
    header, first, second, *rows = (line.split(",") for line in members["scores.csv"].decode().splitlines())
    first[4], second[4] = f"{float(first[4]) + 0.01:.6f}", f"{float(second[4]) - 0.01:.6f}"
    scores = "".join(",".join(row) + "\n" for row in (header, first, second, *rows))
    PATH.write_bytes(encode_zip(members | {"scores.csv": scores}))
    assert "l1: 2 value(s) differ" in verify().out


def test_verify_says_how_to_prepare_missing_data(cli, members):
    PATH.write_bytes(encode_zip(edit_result(members, "protocol/data", "open")))
    message = cli.run_expecting_error("verify", f"submission={PATH}")
    assert "fontbench data prepare data=open data.size=32" in message


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        ("format", 99, "newer fontbench"),
        ("entrant/kind", "control", "is a control"),
        ("entrant/changes", ["shipped"], "copy of a shipped"),
        ("entrant/model", "\x1b[2Jname", "control character"),
        ("entrant/model", "x" * 2000, "over 1,000 characters"),
        ("entrant/parameters", 10**18, "exceeds"),
        ("metrics/l1/higher_is_better", True, "another label or direction"),
        ("metrics/l1/splits/UFUC/faces/test5", 0.0, "disagrees"),
        ("metrics", {}, "1 to 100 metrics"),
        ("protocol/size", 64, "8-bit glyphs of 64 px"),
        ("protocol/pairs/UFUC", 10**12, "complete rows"),
        ("glyphs_sha256", "0", "differs from the scored glyphs"),
    ],
)
def test_an_invalid_record_is_refused(cli, members, keys, value, message):
    PATH.write_bytes(encode_zip(edit_result(members, keys, value)))
    assert_refused(cli, message)


@pytest.mark.parametrize(
    ("extra_members", "message"),
    [
        ({"../escaped.txt": "text"}, "members must be exactly"),
        ({"submission.json": '{"format": 2}'}, "newer fontbench"),
        ({"result.json": '{"a":' + "[" * 100_000}, "damaged"),
        ({"result.json": " " * 9_000_000}, "the limit is 8 MB"),
        ({"scores.csv": "a," * 1_000_000}, "not the metrics"),
        ({"glyphs.npz": pickle.dumps([])}, "damaged"),
    ],
)
def test_an_invalid_member_is_refused(cli, members, extra_members, message):
    PATH.write_bytes(encode_zip(members | extra_members))
    assert_refused(cli, message)


class MarkerWriter:
    def __reduce__(self):
        return Path.touch, (Path("executed"),)


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("test5/UFUC.npy", np.array([MarkerWriter()]), "8-bit glyphs"),
        ("test5/UFUC.npy", np.zeros((6, 32, 32), np.float32), "8-bit glyphs"),
        ("test5/UFUC.npy", np.zeros((5, 32, 32), np.uint8), "different glyphs"),
        ("../test5/UFUC.npy", np.zeros((6, 32, 32), np.uint8), "FACE/SPLIT.npy"),
    ],
)
def test_an_invalid_array_is_refused(cli, members, name, array, message):
    PATH.write_bytes(encode_zip(replace_arrays(members, {name: encode_array(array)})))
    assert_refused(cli, message)


def test_compression_that_cannot_be_bounded_is_refused(cli, members):
    PATH.write_bytes(encode_zip(members, ZIP_DEFLATED))
    assert_refused(cli, "compressed member")
    PATH.write_bytes(encode_zip(replace_arrays(members, {}, ZIP_BZIP2)))
    assert_refused(cli, "deflated")


def test_a_decompression_bomb_is_refused_without_being_decompressed(members, monkeypatch):
    monkeypatch.setattr(submission_checks, "MAX_ARRAY_BYTES", 10**7)
    bomb = encode_array(np.zeros((20_000, 32, 32), np.uint8))
    PATH.write_bytes(encode_zip(replace_arrays(members, {"test5/UFUC.npy": bomb})))
    tracemalloc.start()
    with pytest.raises(UserError, match="the limit is 10 MB"):
        read_submission(PATH)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < len(bomb) / 10


def test_an_oversized_file_is_refused(cli, content):
    with PATH.open("wb") as file:
        file.truncate(submission_checks.MAX_FILE_BYTES + 1)  # sparse
    assert_refused(cli, "the limit is 1,000 MB")


def test_a_long_table_of_contents_is_refused_before_it_is_parsed(cli, members):
    PATH.write_bytes(encode_zip(members | {f"{index:060000}": "" for index in range(150)}))
    assert_refused(cli, "a table of contents")


def test_a_submission_that_contradicts_a_known_protocol_is_skipped(members, run_directory):
    Path("inbox/run").mkdir()
    (run_directory / "result.json").copy_into("inbox/run")
    PATH.write_bytes(encode_zip(edit_result(members, "protocol/references", 1)))
    errors = []
    assert list(load_results(PATH.parent, shipped=False, on_skipped=errors.append)) == [Path("inbox/run")]
    assert "contradicts another result" in errors[0]


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        ("metrics/l1/splits/UFUC/low", -1e9),
        ("metrics/l1/splits/UFUC/residuals", ""),
        ("metrics/l1/splits/UFUC/real", {"test5": 1e9}),
        ("protocol/lineages", {"test5": "a", "test6": "a"}),
        ("entrant/model", "\\input{/a} <b>=1+1"),
    ],
)
def test_an_accepted_submission_cannot_change_the_scores_of_other_rows(
    cli, members, run_directory, keys, value
):
    def read_rows():
        rows = cli("report", "results=inbox", "format=csv").rows
        return [(row["model"], row["l1"], row["l1_low"]) for row in rows]

    shutil.copytree(run_directory.parent, "inbox/runs")
    expected = read_rows()
    PATH.write_bytes(encode_zip(edit_result(members, keys, value)))
    rows = read_rows()
    assert len(rows) == len(expected) + 2 and set(expected) <= set(rows)
    assert {row[1:] for row in rows} == {row[1:] for row in expected}


def test_a_truncated_or_corrupted_file_is_refused_or_unchanged(content):
    rng = random.Random(0)
    PATH.write_bytes(content)
    expected = read_submission(PATH)
    for index in range(100):
        damaged, position = bytearray(content), rng.randrange(len(content))
        damaged[position] ^= rng.randrange(1, 256)
        (path := Path(f"{index}.fontbench")).write_bytes(damaged if index % 4 else content[:position])
        with suppress(UserError):
            assert read_submission(path) == expected  # a byte of a ZIP header, such as a date
