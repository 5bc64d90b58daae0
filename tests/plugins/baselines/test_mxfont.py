import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from fontbench.methods import References, Step
from fontbench.runs.training import build_train_state
from fontbench_baselines.common.localized import MapClassifier, Trunk
from fontbench_baselines.mxfont.losses import PADDING_ID, compute_hsic, matched_cross_entropy
from fontbench_baselines.mxfont.matching import match_experts, solve_assignment
from fontbench_baselines.mxfont.networks import Network
from support.synthetic import count_parameters


def test_parameter_counts():
    with torch.device("meta"):
        network, classifier = Network(32, 32, 6), MapClassifier(32, 397, 371)
    parts = network.stem, network.experts, network.join, network.decoder
    assert list(map(count_parameters, parts)) == [97_181, 6 * 2_699_616, 985_344, 4_493_697]
    assert (count_parameters(network), count_parameters(classifier)) == (22_761_566, 8_785_152)


def test_grouped_experts_equal_separate_networks():
    grouped, separate, x = Trunk(4, 3).eval(), Trunk(4).eval(), torch.randn(2, 16, 8, 8)
    separate.load_state_dict(
        {name: tensor.chunk(3)[1] if tensor.ndim else tensor for name, tensor in grouped.state_dict().items()}
    )
    first, second, _ = grouped(torch.cat([x] * 3, 1)).last.chunk(3, 1)
    torch.testing.assert_close(second, separate(x).last, atol=1e-4, rtol=1e-4)
    assert not torch.allclose(first, second, atol=0.1)


def test_a_training_step_decodes_the_style_of_style_glyphs_and_the_content_of_content_glyphs(
    build_factory, monkeypatch
):
    options = "model.width=4", "model.expert_width=2", "model.style_glyphs=2", "model.content_glyphs=3"
    train_state = build_train_state(build_factory("model=mxfont", *options))
    network, encodings, losses = train_state.model.network, [], {}
    network.register_forward_hook(lambda module, inputs, encoding: encodings.append(encoding))
    monkeypatch.setattr(Step, "update", lambda _, optimisers, terms: losses.update(terms))
    train_state.step()

    expert_weight = network.experts.to_last[2].body[1][3].weight
    *gradients, expert_gradient = torch.autograd.grad(
        losses["l1"], [*encodings[0].style, *encodings[0].content, expert_weight]
    )
    is_style_glyph = [True] * 2 * train_state.local_batch_size + [False] * 3 * train_state.local_batch_size
    is_content_glyph = [not is_style for is_style in is_style_glyph]
    has_gradient = [gradient.flatten(1).any(1).tolist() for gradient in gradients]
    assert has_gradient == [is_style_glyph] * 2 + [is_content_glyph] * 2
    assert all(gradient.any() for gradient in expert_gradient.chunk(6))


def test_inference_needs_no_labels_and_no_order(build_untrained_generator):
    model, references = build_untrained_generator("model=mxfont")
    unlabelled = References("????", references.images[:4].flip(0))
    torch.testing.assert_close(model.adapt(references), model.adapt(unlabelled), atol=1e-4, rtol=0)


def match_with_scipy(probabilities):
    """The release's matching of one glyph, as a boolean mask."""
    if probabilities.shape[0] > probabilities.shape[1]:
        return match_with_scipy(probabilities.T).T
    is_matched, unmatched = np.zeros(probabilities.shape, bool), np.arange(probabilities.shape[1])
    while len(unmatched):
        rows, columns = linear_sum_assignment(probabilities[:, unmatched], maximize=True)
        is_matched[rows, unmatched[columns]] = True
        unmatched = np.delete(unmatched, columns)
    return is_matched


@given(st.integers(1, 8), st.integers(1, 14), st.sampled_from([1, 2, 3, 1000]), st.integers(0, 999))
def test_the_assignment_is_optimal_with_and_without_ties(row_count, column_count, score_limit, seed):
    scores = np.random.default_rng(seed).integers(score_limit, size=(20, row_count, column_count))
    for matrix, mask in zip(scores, solve_assignment(torch.from_numpy(scores)).numpy(), strict=True):
        assert mask.sum() == min(row_count, column_count)
        assert mask.sum(0).max() == mask.sum(1).max() == 1
        assert matrix[mask].sum() == matrix[linear_sum_assignment(matrix, maximize=True)].sum()


@given(st.integers(2, 9), st.integers(1, 14), st.integers(0, 999))
def test_matching_equals_repeated_scipy_assignments_for_every_padding(expert_count, width, seed):
    torch.manual_seed(seed)
    probabilities = (3 * torch.randn(width, expert_count, 50)).softmax(2)[..., :width]
    is_matched = match_experts(probabilities, torch.ones(width, width, dtype=torch.bool).tril())
    for component_count, (actual, matrix) in enumerate(zip(is_matched, probabilities, strict=True), 1):
        assert np.array_equal(
            actual[:, :component_count], match_with_scipy(matrix[:, :component_count].numpy())
        )
        assert actual.sum() == max(expert_count, component_count)


def test_zero_probabilities_are_still_matched_and_padding_is_not():
    (is_matched,) = match_experts(torch.zeros(1, 6, 7), torch.tensor([[True] * 4 + [False] * 3]))
    assert is_matched.sum(1).tolist() == [1] * 6
    assert is_matched.any(0).tolist() == [True] * 4 + [False] * 3


def test_the_matched_loss_is_the_mean_over_pairs_then_over_glyphs():
    logits, components = torch.randn(2, 6, 9), [[1, 4], [0, 1, 2, 3, 5, 6, 8]]
    matrices = [glyph[:, ids] for glyph, ids in zip(logits.log_softmax(2), components, strict=True)]
    expected = (
        -sum(matrix[torch.from_numpy(match_with_scipy(matrix.exp().numpy()))].mean() for matrix in matrices)
        / 2
    )
    component_ids = torch.tensor([components[0] + [PADDING_ID] * 5, components[1]])
    torch.testing.assert_close(matched_cross_entropy(logits, component_ids), expected)
    torch.testing.assert_close(matched_cross_entropy(logits.flip(1), component_ids), expected)


def test_hsic_distinguishes_dependent_from_independent():
    torch.manual_seed(0)
    first, second = torch.randn(2, 50, 48, 2)
    assert abs(compute_hsic(first, second).mean()) < 0.001
    assert compute_hsic(first, first).min() > 0.03
