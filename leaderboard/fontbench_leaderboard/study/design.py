"""A study's immutable trials, and each rater's order of trials and options."""

from typing import Literal

import msgspec

from fontbench.files import Record
from fontbench.protocol.definition import sort_by_hash

type StudyTask = Literal["style", "accuracy"]
STUDY_TASKS: tuple[StudyTask, ...] = ("style", "accuracy")


class StudyMethod(msgspec.Struct, frozen=True):
    label: str
    glyphs_sha256: str  # ties votes to the exact glyphs that were displayed


class Trial(msgspec.Struct, kw_only=True, frozen=True):
    """`content`, `references` and `options` are indices into the study's images."""

    task: StudyTask
    font: str
    character: str
    content: int
    references: list[int]
    options: list[int]  # one per method; in an attention check, real and corrupted glyphs instead
    order: list[int]  # the option at each position, for rater 0
    correct_options: list[int] | None = msgspec.field(default=None, name="right")  # attention checks only
    # Metric label -> each option's score, signed so that higher is better.
    metric_scores: dict[str, list[float | None]] = msgspec.field(default_factory=dict, name="merits")

    @property
    def is_attention_check(self) -> bool:
        return bool(self.correct_options)


class StudyDesign(Record, kw_only=True, frozen=True):
    protocol: str
    faces: str
    split: str
    seed: int
    methods: list[StudyMethod] = msgspec.field(name="entries")
    trials: list[Trial]

    def strip_labels(self) -> StudyDesign:
        """What identifies a study. A label changes when a release raises its method's revision."""
        methods = [StudyMethod("", method.glyphs_sha256) for method in self.methods]
        return msgspec.structs.replace(self, methods=methods)

    def get_trial_order(self, rater_id: int) -> list[int]:
        """Trial indices, in one block per task. The first task alternates between raters."""
        shuffled = map(int, sort_by_hash(map(str, range(len(self.trials))), f"{self.seed} {rater_id}"))
        return sorted(
            shuffled, key=lambda index: self.trials[index].task == "style", reverse=rater_id % 2 == 0
        )

    def get_option_order(self, trial_index: int, rater_id: int) -> list[int]:
        """The option at each position, rotated by `rater_id` to counterbalance position bias."""
        return [(option + rater_id) % len(self.methods) for option in self.trials[trial_index].order]
