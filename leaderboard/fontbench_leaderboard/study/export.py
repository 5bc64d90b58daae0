"""A study's raw votes and its raters, as CSV."""

from collections.abc import Iterator

from fontbench.results.formats import format_csv
from fontbench_leaderboard.study.analysis import summarise_raters
from fontbench_leaderboard.study.store import Study, StudyStore

VOTE_COLUMNS = (
    "rater",
    "flagged",
    "trial",
    "task",
    "check",
    "font",
    "character",
    "position",
    "method",
    "picked",
    "milliseconds",
    "time",
    "participant",
)
RATER_COLUMNS = ("rater", "participant", "answers", "finished", "checks", "failed_checks", "flagged")


def format_votes_csv(store: StudyStore, study: Study) -> str:
    """One row per displayed glyph."""
    design, votes, participants = study.design, store.list_votes(study), store.list_participants(study)
    raters = summarise_raters(design, votes)

    def iterate_rows() -> Iterator[tuple[object, ...]]:
        for vote in votes:
            trial = design.trials[vote.trial_index]
            for position, option in enumerate(vote.option_order):
                label = design.methods[option].label
                if trial.correct_options:
                    is_real = (option in trial.correct_options) == (trial.task == "style")
                    label = "real" if is_real else "damaged"
                yield (
                    vote.rater_id,
                    int(raters[vote.rater_id].is_flagged),
                    vote.trial_index,
                    trial.task,
                    int(trial.is_attention_check),
                    trial.font,
                    trial.character,
                    position,
                    label,
                    int(option in vote.selected_options),
                    vote.milliseconds,
                    vote.timestamp,
                    participants.get(vote.rater_id, ""),
                )

    return format_csv(VOTE_COLUMNS, iterate_rows())


def format_raters_csv(store: StudyStore, study: Study) -> str:
    """One row per rater with a vote."""
    raters, participants = (
        summarise_raters(study.design, store.list_votes(study)),
        store.list_participants(study),
    )
    rows = (
        (
            rater_id,
            participants.get(rater_id, ""),
            rater.vote_count,
            int(rater.is_finished),
            rater.check_count,
            rater.failed_check_count,
            int(rater.is_flagged),
        )
        for rater_id, rater in raters.items()
    )
    return format_csv(RATER_COLUMNS, rows)
