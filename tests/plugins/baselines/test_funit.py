import torch

from fontbench.methods import References
from fontbench.runs.training import build_train_state
from fontbench.toolbox.layers import signed
from fontbench_baselines.funit.networks import Discriminator, Network
from support.synthetic import count_parameters, sum_gradients


def test_parameter_counts():
    with torch.device("meta"):
        network, discriminator = Network(64), Discriminator(64, 397, 2896)
    assert list(map(count_parameters, (network.content_encoder, network.class_encoder, network.mlp))) == [
        12_195_840,
        2_773_056,
        1_135_104,
    ]
    assert (count_parameters(network), count_parameters(discriminator)) == (29_847_617, 1_813_021)


def test_references_reach_the_output_only_as_their_mean_code(build_untrained_generator):
    model, references = build_untrained_generator("model=funit")
    reversed_and_repeated = References(
        references.characters[::-1] * 2, references.images.flip(0).repeat(2, 1, 1, 1)
    )
    code = torch.cat([model.network.encode_style(image[None]) for image in references.images]).mean(
        0, keepdim=True
    )
    assert code.shape == (1, 64)
    states = model.adapt(references), model.adapt(reversed_and_repeated), model.network.mlp(code)
    first, *others = (model.generate(state, "的一") for state in states)
    torch.testing.assert_close(others, [first, first], atol=1e-3, rtol=0)


def test_only_the_labelled_class_rows_get_gradients():
    discriminator = Discriminator(4, 3, 5)
    heads, _ = discriminator(signed(torch.rand(1, 1, 32, 32)), torch.tensor([1]), torch.tensor([4]))
    torch.stack(heads).sum().backward()
    assert discriminator.fonts.weight.grad.any(1).tolist() == [False, True, False]
    assert discriminator.characters.weight.grad.any(1).tolist() == [False] * 4 + [True]


def test_the_penalty_trains_the_discriminator_and_ignores_the_batch_size(build_factory):
    train_state = build_train_state(build_factory("model=funit"))
    model, real, labels = train_state.model, torch.rand(1, 1, 32, 32), torch.zeros(1, dtype=torch.long)
    penalty = model.compute_gradient_penalty(real, (labels, labels))
    torch.testing.assert_close(
        penalty, model.compute_gradient_penalty(real.repeat(3, 1, 1, 1), (labels.repeat(3),) * 2)
    )
    penalty.backward()
    assert penalty > 0
    assert sum_gradients(model.discriminator) > 0 == sum_gradients(model.network)
