from pathlib import Path

import numpy as np
import pytest
import torch

from fontbench_figures.attention import compute_attention_views


def test_attention_is_tiled_reference_by_reference(load_run, text):
    """Changing one reference's keys leaves the patterns within the others as they were."""
    run = load_run("full", "float32")
    state, mapped = run.adapt_to_face("test5"), run.get_lookup("test5", text[0]).references
    run.generator.network.aggregation.config.heads = 1
    before = run.get_lookup("test5", text[0]).attention
    torch.testing.assert_close(before.sum((2, 3, 4)), torch.ones(4, 4))
    state.keys_values[state.characters.index(mapped[0]), 6] = 0
    ratio = run.get_lookup("test5", text[0]).attention / before
    is_changed = ~torch.isclose(ratio, ratio[:, :, :1, :1, :1], rtol=1e-4)
    assert is_changed.any(0).any(0).nonzero().tolist() == [
        [index, 1, 2] for index, reference in enumerate(mapped) if reference == mapped[0]
    ]


@pytest.mark.browser
def test_attention_page_shows_the_clicked_cell(cli, get_run_directory, load_run, text, new_page):
    cli("explain", f"run={get_run_directory('full')}", f"text={text[0]}", "show=attention", "font=test5")
    (view,) = compute_attention_views([load_run("full")], "test5", text[0])
    page = new_page()
    page.goto(Path("explained/attention.html").absolute().as_uri())
    page.locator(".query").click(position={"x": 130, "y": 70})
    rgba_values = page.locator(".heatmap").evaluate_all(
        "all => all.map(c => [...c.getContext('2d').getImageData(0, 0, 4, 4).data])"
    )
    expected = view.compute_heatmaps(np.arange(16).reshape(4, 4) == 6).reshape(3, 16)
    np.testing.assert_allclose(np.array(rgba_values)[:, 3::4] / 255, 0.85 * expected, atol=0.03)
