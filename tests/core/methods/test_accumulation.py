import pytest
import torch
from torch import nn

from fontbench.methods import Step
from fontbench.methods.accumulation import GradientAccumulator
from fontbench.runs.training import build_train_state


def train_one_step(micro_batch_count):
    torch.manual_seed(0)
    networks, inputs = {"a": nn.Linear(3, 1), "b": nn.Linear(3, 1)}, torch.randn(12, 3)
    optimisers = {name: torch.optim.SGD(network.parameters(), 0.1) for name, network in networks.items()}
    step = Step(12, optimisers, networks["a"], accumulator=GradientAccumulator(micro_batch_count))
    for index, x in enumerate(inputs.chunk(micro_batch_count)):
        step.accumulator.begin_micro_batch(index)
        step.update("a", {"square": networks["a"](x).square().mean()}, clip=0.5)
        step.update(("a", "b"), {"linear": networks["a"](x).mean() + networks["b"](x).square().mean()})
        step.update("a", {"linear": -3 * networks["a"](x).mean()})
    return [network.state_dict() for network in networks.values()]


@pytest.mark.parametrize("micro_batch_count", [2, 3, 12])
def test_micro_batches_give_the_updates_of_the_whole_batch(micro_batch_count):
    torch.testing.assert_close(train_one_step(micro_batch_count), train_one_step(1))


def test_a_step_samples_each_micro_batch_and_steps_the_optimiser_once(build_factory, probe):
    state = build_train_state(build_factory("model=probe", "trainer.batch=8", "trainer.accumulate=4"))
    assert state.next_step().batch == 2
    assert state.step()["all/paired"] > 0
    assert state.model.steps == 4
    assert {int(entry["step"]) for entry in state.optimisers["all"].state.values()} == {1}
