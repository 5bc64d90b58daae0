import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from fontbench.glyphs.store import GlyphStore
from fontbench.results.result import WEIGHTS, find_results, read_result
from fontbench.runs.directory import MODEL_CARD, find_shipped_weights
from support.synthetic import ROLES, build_store, render_glyph


@pytest.fixture
def shipped(cli, flow, smoke_options):
    """Ships the weights of a run with the plugin `flow`, and returns the run's result."""
    cli("run", "model=flow", "model.width=3", *smoke_options)
    (run_directory,) = Path("runs").glob("flow-*")
    cli("weights", "export", f"run={run_directory}", "out=site/pack")
    result = read_result(run_directory)
    shutil.rmtree("runs")
    return result


def build_other_store(name, first_design=10, *, size=32, unseen=None, **test_face):
    """Other faces under other names. `test_face` replaces fields of the last one."""
    store = build_store(Path(name), size, glyph=lambda c, design, size: draw(c, design + first_design, size))
    faces = [msgspec.structs.replace(face, name=f"other{face.name}") for face in store.catalogue.faces]
    faces[-1] = msgspec.structs.replace(faces[-1], **test_face)
    unseen = unseen or store.catalogue.unseen
    GlyphStore.finish(
        Path(name), msgspec.structs.replace(store.catalogue, name=name, faces=faces, unseen=unseen)
    )
    return f"data.path={name}"


def draw(character, design, size):
    """The design's 32 px glyph, enlarged."""
    return np.kron(render_glyph(character, design, 32), np.ones((size // 32,) * 2, np.uint8))


def test_shipped_weights_score_as_their_run_did(cli, shipped, smoke_options, store):
    files = {path: path.read_bytes() for path in Path("site/pack").iterdir()}
    assert {tensor.dtype for tensor in load_file(f"site/pack/{WEIGHTS}").values()} == {torch.float16}
    assert not any(str(store.directory).encode() in data for data in files.values())
    card = files[Path("site/pack", MODEL_CARD)].decode()
    assert "model.width=3" in card and f"{shipped.metrics['l1'].splits['UFUC'].mean:.3f}" in card

    cli("evaluate", "-m", "run=flow", *smoke_options, "model.steps=2,1")
    default, one_step = (r for r in find_results(Path("runs")).values() if r.method_info.model == "flow")
    expected = shipped.metrics["l1"].splits["UFUC"].faces
    assert default.metrics["l1"].splits["UFUC"].faces == pytest.approx(expected, abs=1e-3)
    assert "weights=flow" in default.method_info.changes and default.method_info.outside_data == ""
    assert one_step.method_info.generation == ("model.steps=1",)
    assert {path: path.read_bytes() for path in Path("site/pack").iterdir()} == files


def test_weights_are_scored_only_on_a_protocol_that_their_training_did_not_touch(
    cli, shipped, smoke_options, store
):
    untouched = build_other_store("untouched")
    cli("evaluate", "run=flow", *smoke_options, untouched)
    cli("run", "init=flow", *smoke_options, untouched)
    evaluated, continued = [
        r.method_info for r in find_results(Path("runs")).values() if r.method_info.training
    ]
    assert (evaluated.outside_data, continued.outside_data) == ("synthetic", "synthetic")
    assert {evaluated.init, continued.init} == {"", "flow"}

    touched = {
        build_other_store("lineage", lineage="train2"): "othertest6 (as train2)",
        build_other_store("digest", digest=store.catalogue.faces[0].digest): "othertest6 (as content0)",
        build_other_store("renamed", 1 - ROLES.index("test"), size=64): "othertest5 (as train1)",
        build_other_store("characters", unseen=store.catalogue.characters[:9]): "these unseen characters",
    }
    for option, message in touched.items():
        for command in (("evaluate", "run=flow"), ("run", "init=flow")):
            assert message in cli.run_expecting_error(*command, *smoke_options, option)

    # Training alone is allowed, and its weights stay tied to what their start was trained on.
    options = *smoke_options, "data.path=lineage", "results=unscored"
    cli("run", "init=flow", *options, "metrics=none")
    (directory,) = Path("unscored").glob("flow-*")
    for command in (("evaluate", f"run={directory}"), ("run", f"init={directory}", *options)):
        assert "(as train2)" in cli.run_expecting_error(*command)


def test_an_export_replaces_only_exported_weights(cli, run_directory):
    arguments = "weights", "export", f"run={run_directory}"
    cli(*arguments, "out=pack")
    assert "add replace=true" in cli.run_expecting_error(*arguments, "out=pack")
    cli(*arguments, "out=pack", "replace=true")
    for directory in (run_directory, "site"):
        assert "holds other files" in cli.run_expecting_error(*arguments, f"out={directory}", "replace=true")


def test_exported_weights_of_format_1_open(cli, smoke_options):
    directory = Path(__file__).parents[2] / "assets/stored/weights/1"
    assert "weights=1" in cli("evaluate", f"run={directory}", *smoke_options).out
    option = build_other_store("renamed", 1 - ROLES.index("test"), size=64)
    assert "(as train1)" in cli.run_expecting_error("evaluate", f"run={directory}", *smoke_options, option)


@pytest.mark.slow
@pytest.mark.parametrize("name", find_shipped_weights())
def test_the_shipped_weights_draw_glyphs_without_a_download(cli, name):
    options = "preset=smoke", "faces=validation", "references=8", "metrics=ssim"
    cli("evaluate", f"run={name}", *options, "generation.tuning_steps=0")
    scores = {row["model"]: float(row["ssim"]) for row in cli("report", "format=csv").rows}
    assert scores[name] > scores["blank"]
