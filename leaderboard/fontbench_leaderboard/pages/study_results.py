"""A study's current results, which refresh while raters vote."""

from functools import lru_cache
from pathlib import Path

import streamlit as st

from fontbench.errors import FontbenchError, describe_error
from fontbench.results.layout import Text
from fontbench.results.statistics import Estimate
from fontbench_leaderboard.pages.markup import render_notice, render_template
from fontbench_leaderboard.study.analysis import StudyResults, TaskResult, analyse_votes
from fontbench_leaderboard.study.design import StudyDesign, StudyTask
from fontbench_leaderboard.study.store import Study, StudyStore

REFRESH_SECONDS = 5
# Task -> its heading, and the header of its proportion column.
TITLES: dict[StudyTask, tuple[str, str]] = {
    "style": ("Style consistency: User(S)", "Picked as closest"),
    "accuracy": ("Character accuracy: User(C)", "Without a defect"),
}


def get_study_results(store: StudyStore, study: Study) -> StudyResults:
    return _analyse_study(store.path.parent, study.key, store.get_vote_revision(study))


@lru_cache(32)
def _analyse_study(results_directory: Path, key: str, _vote_revision: object) -> StudyResults:
    store = StudyStore(results_directory)
    if not (studies := store.list_studies(key)):
        raise FontbenchError("This study has been deleted. Reload the page.")
    return analyse_votes(studies[0].design, store.list_votes(studies[0]))


@st.fragment(run_every=REFRESH_SECONDS)
def render_study_results(store: StudyStore, study: Study) -> None:
    try:  # a refresh does not pass through the shell, which reports other errors
        results = get_study_results(store, study)
    except FontbenchError as error:
        render_notice(describe_error(error))
        return
    with st.container(horizontal=True, gap="medium"):
        st.metric("Raters", len(results.raters), width="content")
        st.metric("Finished", sum(rater.is_finished for rater in results.raters.values()), width="content")
        st.metric(
            "Flagged",
            len(results.flagged_raters),
            width="content",
            help="Failed over a quarter of the attention checks that they saw. Their votes are excluded.",
        )
    if not results.task_results:
        render_notice("There are no votes to count yet. They appear here as they arrive.")
    for task, result in results.task_results.items():
        _render_task_result(study.design, task, result)


def _format_estimate(estimate: Estimate, format_spec: str, is_best: bool = False) -> list[Text]:
    """Two cells: the mean and the interval."""
    interval = (
        "" if estimate.low is None else f"{estimate.low:{format_spec}} to {estimate.high:{format_spec}}"
    )
    return [Text(f"{estimate.mean:{format_spec}}", best=is_best), Text(interval)]


def _render_table(header: list[str], rows: list[list[Text]], notes: list[str]) -> None:
    render_template(
        "table",
        header=header,
        rows=[("", cells) for cells in rows],
        secondary_index=len(header),
        notes=notes,
        footnotes={},
    )


def _render_task_result(design: StudyDesign, task: StudyTask, result: TaskResult) -> None:
    title, proportion_header = TITLES[task]
    st.subheader(title, anchor=False)
    left, right = st.columns([3, 2], gap="large")
    header = ["Method", proportion_header, "95% interval"]
    if result.ratings:
        header += ["Luce rating", "95% interval"]
    rows = [
        [
            Text(design.methods[index].label),
            *_format_estimate(result.proportions[index], ".1%", index == result.winner_index),
            *(_format_estimate(result.ratings[index], "+.2f") if result.ratings else []),
        ]
        for index in sorted(range(len(design.methods)), key=lambda index: -result.proportions[index].mean)
    ]
    notes = [
        f"Votes: {result.vote_count:,}. Raters: {result.rater_count:,}. Intervals are over raters and fonts.",
        "No winner: no method beats all others."
        if result.winner_index is None
        else "* beats every other method (p < 0.05).",
        "" if result.kappa is None else f"Inter-rater agreement: Fleiss' κ = {result.kappa:.2f}.",
    ]
    with left:
        _render_table(header, rows, notes)
    if result.metric_agreement:
        with right:
            _render_table(
                ["Metric", "Predicts votes", "95% interval"],
                [
                    [Text(label), *_format_estimate(agreement, ".1%")]
                    for label, agreement in result.metric_agreement.items()
                ],
                ["Pairwise accuracy: how often a metric orders two glyphs as the rater did. Chance is 50%."],
            )
