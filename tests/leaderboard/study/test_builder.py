from collections import Counter
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from fontbench.results.result import find_results


def read_options(study_store, study, trial):
    return [np.asarray(Image.open(BytesIO(png))) for png in study_store.read_images(study, trial.options)]


def test_trials_have_the_exact_glyphs_and_scores_of_their_runs(results_directory, study_store, study, store):
    directories = {result.glyphs_sha256: path for path, result in find_results(results_directory).items()}
    trials = [trial for trial in study.design.trials if not trial.is_attention_check]
    assert Counter(trial.task for trial in trials) == {"style": 4, "accuracy": 2}
    assert Counter(trial.font for trial in study.design.trials) == {"test5": 6, "test6": 6}
    for trial in trials:
        truth = store.faces[trial.font].read(trial.character)[0]
        assert trial.character in store.catalogue.unseen
        for index, image in enumerate(read_options(study_store, study, trial)):
            with np.load(directories[study.design.methods[index].glyphs_sha256] / "glyphs.npz") as archive:
                assert any(np.array_equal(image, glyph) for glyph in archive[f"{trial.font}/UFUC"])
            expected_l1 = np.abs(image / 255 - truth / 255).mean()
            assert trial.metric_scores["L1"][index] == pytest.approx(-expected_l1, abs=1e-5)


def test_attention_checks_mix_real_and_corrupted_glyphs(study_store, study, store):
    checks = [trial for trial in study.design.trials if trial.is_attention_check]
    assert Counter(check.task for check in checks) == {"style": 3, "accuracy": 3}
    for check in checks:
        truth = store.faces[check.font].read(check.character)[0]
        images = read_options(study_store, study, check)
        real_options = {index for index, image in enumerate(images) if np.array_equal(image, truth)}
        expected = real_options if check.task == "style" else {0, 1, 2, 3} - real_options
        assert check.correct_options == sorted(expected)


def test_positions_are_balanced_within_and_across_raters(study):
    design = study.design

    def count_position_option_pairs(trial_indices, rater_ids):
        orders = [
            design.get_option_order(index, rater_id) for index in trial_indices for rater_id in rater_ids
        ]
        return len({pair for order in orders for pair in enumerate(order)})

    style_indices = [
        index
        for index, trial in enumerate(design.trials)
        if trial.task == "style" and not trial.is_attention_check
    ]
    for rater_id in range(4):
        assert count_position_option_pairs(style_indices, [rater_id]) == 16
        assert sorted(design.get_trial_order(rater_id)) == list(range(12))
    for trial_index in range(12):
        assert count_position_option_pairs([trial_index], range(3, 7)) == 16
    first_tasks = [design.trials[design.get_trial_order(rater_id)[0]].task for rater_id in (0, 1)]
    assert first_tasks == ["style", "accuracy"]
    assert design.get_trial_order(0) != design.get_trial_order(2)
