from pathlib import Path

import torch

from fontbench.results.result import find_results
from fontbench.runs.training import build_train_state


def read_rows(run_directory):
    """The directory and the glyphs' digest of each result, by its generation options."""
    return {
        tuple(
            change for change in result.method_info.variant if change.startswith(("model.", "generation."))
        ): (
            directory,
            result.glyphs_sha256,
        )
        for directory, result in find_results(run_directory).items()
    }


def test_generation_options_get_their_own_rows_without_retraining(cli, flow, smoke_options):
    cli("run", "-m", "model=flow", *smoke_options, "model.steps=2,1")
    (run_directory,) = Path("runs").glob("flow-*")
    cli("evaluate", "-m", f"run={run_directory}", "generation.seed=0,1", "model.steps=2")
    cli("evaluate", f"run={run_directory}", "model.guidance=null", "model.steps=3")
    rows = read_rows(run_directory)
    labels = {(), ("model.steps=1",), ("generation.seed=1",), ("model.steps=3", "model.guidance=null")}
    assert rows.keys() == labels and rows[()][0] == run_directory
    assert len({digest for _, digest in rows.values()}) == 4 and len(flow.training_calls) == 1

    for directory, _ in rows.values():  # each result is repeated with its own options
        cli("evaluate", f"run={directory}")
    assert read_rows(run_directory) == rows
    error = cli.run_expecting_error("evaluate", f"run={run_directory}", "model.width=8")
    assert "model.width is not a generation option of flow" in error and "model.steps" in error


def test_noise_depends_only_on_the_seed_the_character_and_the_step(flow, build_factory):
    sample_noise = build_factory("model=flow").context.sample_noise
    noise = sample_noise("永和九", (1, 64, 64))
    assert torch.equal(sample_noise("九永", (1, 64, 64)), noise[[2, 0]])
    assert abs(noise.mean()) < 0.05 and abs(noise.std() - 1) < 0.05
    other_seed = build_factory("model=flow", "generation.seed=1").context.sample_noise("永", (1, 64, 64))
    for other in (noise[1], other_seed, sample_noise("永", (1, 64, 64), step=1)):
        assert abs((noise[0] * other).mean()) < 0.1


def test_plugin_check_passes_keyed_noise_and_locates_failures(cli, flow, smoke_options):
    cli("plugin", "check", "model=flow", *smoke_options)
    lines = [line.strip() for line in Path(flow.__file__).read_text(encoding="utf-8").splitlines()]
    for noise, line in (
        ("randn_like", "def generate(self, state, characters):"),
        ("missing", "images = getattr(torch, self.config.noise)(content)"),
    ):
        options = "model=flow", f"model.noise={noise}", *smoke_options
        error = cli.run_expecting_error("plugin", "check", *options, status=1)
        assert f"flow.py:{lines.index(line) + 1}" in error


def test_an_entry_keeps_its_own_optimiser(flow, install_plugin, build_factory):
    source = Path(flow.__file__).read_text(encoding="utf-8")
    install_plugin(
        "own", source.replace('name="flow"', 'name="own", own_optimiser=True').replace("Adam(", "RMSprop(")
    )
    factory = build_factory("model=own")
    optimiser = build_train_state(factory).optimisers["all"]
    assert isinstance(optimiser, torch.optim.RMSprop) and optimiser.param_groups[0]["lr"] == 0.01
    assert not any(change.startswith("recipe.") for change in factory.settings.changes)
    assert "recipe.optimiser=adam" in build_factory("model=own", "recipe.optimiser=adam").settings.changes
