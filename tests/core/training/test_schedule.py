from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from fontbench.config.schema import TrainerConfig
from fontbench.methods import Phase, Schedule
from fontbench.training.schedule import StepSchedule


@given(st.integers(1, 500), st.integers(2, 32), st.lists(st.floats(0.001, 10), min_size=1, max_size=4))
def test_a_schedule_covers_the_budget_and_gives_every_phase_a_step(images, batch_size, weights):
    phases = tuple(Phase(str(index), weight) for index, weight in enumerate(weights))
    schedule = StepSchedule.from_budget(Schedule(1, 1, 0, phases), TrainerConfig(images, batch_size))
    assert images <= schedule.images < max(images + batch_size, len(phases) * batch_size + 1)
    assert all(a < b for a, b in pairwise([*schedule.phase_starts.values(), schedule.steps]))
    assert schedule.get_phase(0) == "0"
