"""One rater's progress through a study. Its state contains no method, font or file name."""

from typing import Annotated, Any

import msgspec

from fontbench.glyphs.grid import encode_data_uri
from fontbench_leaderboard.study.store import Study, StudyStore, Vote

type State = dict[str, Any]  # `task` names the screen of the rater page


class Undo(msgspec.Struct, frozen=True):
    step: Annotated[int, msgspec.Meta(ge=0)]


class Answer(Undo, frozen=True):
    positions: frozenset[Annotated[int, msgspec.Meta(ge=0)]]
    milliseconds: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class RaterSession:
    def __init__(self, store: StudyStore, study: Study, rater_id: int) -> None:
        self.store, self.study, self.rater_id = store, study, rater_id
        self.trial_order = study.design.get_trial_order(rater_id)
        self.tasks = [study.design.trials[index].task for index in self.trial_order]

    def count_answers(self) -> int:
        return self.store.count_votes(self.study, self.rater_id)

    def submit_answer(self, answer: Answer) -> None:
        """Raises ValueError for an `answer` that the rater page cannot produce."""
        max_step = min(self.count_answers(), len(self.trial_order) - 1)
        if answer.step > max_step:
            raise ValueError(f"step={answer.step} is past the rater's current trial, {max_step}")
        trial_index = self.trial_order[answer.step]
        option_order = self.study.design.get_option_order(trial_index, self.rater_id)
        task, positions = self.tasks[answer.step], sorted(answer.positions)
        if max(positions, default=0) >= len(option_order) or (task == "style" and len(positions) != 1):
            raise ValueError(
                f"positions={positions} is invalid for a {task} trial of {len(option_order)} options"
            )
        selected_options = sorted(option_order[position] for position in positions)
        vote = Vote(self.rater_id, trial_index, option_order, selected_options, answer.milliseconds)
        self.store.add_vote(self.study, vote, answer.step)

    def undo_answer(self, step: int) -> None:
        """Idempotent: it does nothing unless `step` is that of the last answer."""
        if step < len(self.trial_order):
            self.store.remove_vote(self.study, self.rater_id, self.trial_order[step], step)

    def get_welcome_state(self) -> State:
        """The welcome screen also introduces the first task."""
        return {"task": "welcome", "steps": len(self.tasks), "introduces": self.tasks[0]}

    def get_state(self, step: int) -> State:
        """The trial at `step`. An attention check is indistinguishable from other trials."""
        state: State = {"step": step, "steps": len(self.trial_order), "task": "done"}
        if step >= len(self.trial_order):
            return state
        design, trial_index = self.study.design, self.trial_order[step]
        trial = design.trials[trial_index]
        options = [trial.options[option] for option in design.get_option_order(trial_index, self.rater_id)]
        content, *images = map(
            encode_data_uri, self.store.read_images(self.study, [trial.content, *options, *trial.references])
        )
        return state | {
            "task": trial.task,
            "introduces": trial.task if self.tasks.index(trial.task) == step else None,
            "content": content,
            "options": images[: len(options)],
            "references": images[len(options) :],
        }
