import numpy as np
import pytest
import torch

from fontbench.runtime.device import Hardware
from fontbench_designer import generation
from fontbench_designer.bundled_generator import load_default_generator
from fontbench_designer.config import GenerateConfig
from fontbench_designer.input.user_glyphs import read_user_glyphs


@pytest.mark.slow
@pytest.mark.usefixtures("skip_fine_tuning")
def test_worker_threads_keep_the_glyphs_their_order_and_the_thread_count(references_directory, monkeypatch):
    characters, hardware = "天人大木本水", Hardware.select("cpu", "float32")
    user_glyphs = read_user_glyphs(references_directory)
    model = load_default_generator(GenerateConfig(licence="OFL"), user_glyphs, characters, None, hardware)
    tuned = generation.tune_generator(model.generator, user_glyphs, hardware)
    monkeypatch.setattr(generation, "BATCH_SIZE", 2)
    results, original_count = [], torch.get_num_threads()
    try:
        for thread_count in (1, 2):
            torch.set_num_threads(thread_count)
            results.append(generation.generate_outlines(tuned, characters, lambda _: None).outlines)
            assert torch.get_num_threads() == thread_count
    finally:
        torch.set_num_threads(original_count)
    for outlines in results:
        assert "".join(outlines) == characters
    assert np.array_equal(*(np.concatenate([c[0].points for c in r.values()]) for r in results))
