import json
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from fontbench.results.result import find_results, read_result


@pytest.fixture
def export_directory(cli, smoke_options):
    cli("data", "export", "out=kit", "truth=true", *smoke_options)
    return Path("kit")


@pytest.fixture
def score_l1(cli, smoke_options, export_directory):
    def compute_l1(*options, name="mine"):
        cli("score", "predictions=kit/truth", f"name={name}", *smoke_options, *options)
        return max(float(row["l1"]) for row in cli("report", "format=csv").rows if row["model"] == name)

    return compute_l1


def rewrite_images(export_directory, transform):
    for path in list(export_directory.glob("truth/*/*.png")):
        image = Image.open(path).copy()
        path.unlink()
        transform(image, path)


def test_the_truth_scores_perfectly_and_is_marked_as_outside(cli, score_l1):
    assert score_l1(name="我的 method") == 0
    assert "我的 method (outside)" in cli("report").out


def test_an_outside_copy_of_a_control_gets_the_controls_scores(cli, export_directory, score_l1):
    rewrite_images(
        export_directory, lambda _, path: shutil.copy(export_directory / "content" / path.name, path)
    )
    score_l1()
    rows = cli("report", "format=csv").rows
    assert [(r["l1"], r["ssim"]) for r in rows if r["model"] == "mine"] == [
        (r["l1"], r["ssim"]) for r in rows if r["model"] == "content"
    ]


@pytest.mark.parametrize("pattern", ["U+{:04X}.png", "uni{:04X}.PNG", "{:04X}.Png", "u{:04x}.tiff"])
def test_other_names_and_stray_files_change_nothing(export_directory, score_l1, pattern):
    rewrite_images(
        export_directory, lambda image, path: image.save(path.with_name(pattern.format(ord(path.stem))))
    )
    (export_directory / "truth/__MACOSX").mkdir()
    for stray in (".DS_Store", "Thumbs.db", "._永.png", "preview.png", "notes.txt"):
        (export_directory / "truth/test5" / stray).write_bytes(b"\0")
        (export_directory / "truth" / stray).write_bytes(b"\0")
    assert score_l1() == 0


def test_another_size_is_resized_and_recorded(export_directory, score_l1):
    rewrite_images(
        export_directory, lambda image, path: image.resize((128, 128), Image.Resampling.NEAREST).save(path)
    )
    assert 0 < score_l1() < 0.03
    (result,) = Path("runs").glob("outside-*/result.json")
    assert json.loads(result.read_text())["entrant"]["resized"].startswith("from 128x128 to 32x32: bicubic")


def test_white_on_black_needs_the_paper_option(cli, smoke_options, export_directory, score_l1):
    rewrite_images(export_directory, lambda image, path: ImageOps.invert(image).save(path))
    assert "paper=black" in cli.run_expecting_error(
        "score", "predictions=kit/truth", "name=mine", *smoke_options
    )
    assert score_l1("paper=black") == 0


def test_missing_glyphs_are_named_and_nothing_is_ranked(cli, smoke_options, export_directory):
    deleted_path = next(export_directory.glob("truth/test6/*.png"))
    deleted_path.unlink()
    assert f"1 of 24 glyphs are missing: test6/{deleted_path.name}" in cli.run_expecting_error(
        "score", "predictions=kit/truth", "name=m", *smoke_options
    )
    shutil.rmtree(export_directory / "truth/test5")
    assert "13 of 24" in cli.run_expecting_error("score", "predictions=kit/truth", "name=m", *smoke_options)
    assert len(next(Path("runs").rglob("missing.txt")).read_text("utf-8").split()) == 13
    assert not list(Path("runs").rglob("result.json"))


def test_a_result_is_replaced_only_on_request(cli, smoke_options, export_directory, score_l1):
    assert score_l1() == score_l1() == 0
    rewrite_images(export_directory, lambda image, path: Image.new("L", image.size, 255).save(path))
    assert "replace=true" in cli.run_expecting_error(
        "score", "predictions=kit/truth", "name=mine", *smoke_options
    )
    assert score_l1("replace=true") > 0.1


def test_conflicting_unreadable_and_huge_images_are_named(cli, smoke_options, export_directory):
    path = next(export_directory.glob("truth/test5/*.png"))
    original_bytes, duplicate_path = path.read_bytes(), path.with_name(f"{ord(path.stem):X}.png")

    def get_error():
        return cli.run_expecting_error("score", "predictions=kit/truth", "name=m", *smoke_options)

    Image.new("L", (32, 32), 255).save(duplicate_path)
    assert "different images of one character" in get_error()
    duplicate_path.unlink()
    path.write_bytes(original_bytes[:60])
    assert f"{path.name} is not a readable image" in get_error()
    for side in (9000, 90_000):
        header = b"IHDR" + struct.pack(">II", side, side) + original_bytes[24:29]
        path.write_bytes(
            original_bytes[:12] + header + struct.pack(">I", zlib.crc32(header)) + original_bytes[33:]
        )
        assert f"{path.name} has more than 64,000,000 pixels" in get_error()


def test_declarations_are_recorded_and_can_be_corrected_without_other_images(score_l1):
    def read_declarations():
        info = read_result(next(Path("runs").glob("outside-*"))).method_info
        return info.shots, info.test_time_tuning, info.reads_training_faces, info.outside_data

    score_l1()
    assert read_declarations() == (None, None, None, None)
    score_l1("shots=3", "test_time_tuning=true", "outside_data=none")
    assert read_declarations() == (3, True, None, "")
    score_l1("reads_training_faces=false", "outside_data=ImageNet, 300 fonts")
    assert read_declarations() == (3, True, False, "ImageNet, 300 fonts")


def test_more_shots_than_references_are_refused(cli, smoke_options):
    message = cli.run_expecting_error("score", "predictions=.", "name=a", "shots=999", *smoke_options)
    assert "shots=999 is out of range" in message


def test_the_kit_can_hold_all_that_the_nearest_control_reads(cli, smoke_options):
    cli("data", "export", "out=kit", "reads_training_faces=true", *smoke_options)

    def read_pixels(path):
        return np.asarray(Image.open(path), float)

    for font in Path("kit/references").iterdir():

        def compute_distance(face, font=font):
            return np.mean([abs(read_pixels(p) - read_pixels(face / p.name)) for p in font.iterdir()])

        nearest = min(Path("kit/train").iterdir(), key=compute_distance)
        for part in ("train", "train_unseen"):
            shutil.copytree(Path("kit", part, nearest.name), Path("mine", font.name), dirs_exist_ok=True)
    cli("score", "predictions=mine", "name=mine", "reads_training_faces=true", *smoke_options)
    digests = {r.method_info.model: r.glyphs_sha256 for r in find_results(Path("runs")).values()}
    assert digests["mine"] == digests["nearest"]
