"""The leaderboard and the blind user study. Nothing here imports torch."""

from fontbench.plugins import CommandEntry, hookimpl

# The name, usage, summary and target of each.
_STUDY_COMMANDS = (
    (
        "create",
        "[models=a,b | runs=DIR,DIR] [preset=quick] [shipped=true] [name=TEXT] [code=TEXT] "
        "[split=UFUC] [style=30] [accuracy=20] [seed=0]",
        "sample and store the trials of a blind user study",
        "study.create_command:run_command",
    ),
    ("list", "", "list the studies, with their states and links", "study.commands:print_studies"),
    ("preview", "[study=N] [port=0]", "serve a study without storing any answer", "server:preview_study"),
    (
        "edit",
        "study=N [name=TEXT] [code=TEXT] [leaderboard=true]",
        "set a study's name or completion code, or show it on the leaderboard",
        "study.commands:edit_study",
    ),
    ("close", "study=N", "stop taking votes", "study.commands:close_study"),
    ("reopen", "study=N", "take votes again", "study.commands:reopen_study"),
    ("delete", "study=N [confirm=true]", "delete a study and its votes", "study.commands:delete_study"),
    ("votes", "[study=N]", "print a study's raw votes as CSV", "study.commands:print_votes"),
    ("raters", "[study=N]", "print each rater's progress and checks as CSV", "study.commands:print_raters"),
)


@hookimpl
def fontbench_commands() -> list[CommandEntry]:
    return [
        CommandEntry(
            name="leaderboard",
            usage="[results=runs] [port=8501] [share=true]",
            summary="start the app: tables, gallery, curves and the blind study",
            target="fontbench_leaderboard.server:run_server",
        ),
        CommandEntry(
            name="reproduce",
            usage="[parts=methods,ablations,seeds,fgtr,longer] [results=runs] [ship=DIR]",
            summary="train and score the bundled reference results; resumes if interrupted",
            target="fontbench_leaderboard.reference.reproduce:reproduce_results",
        ),
        *(
            CommandEntry(
                name=f"study {name}",
                usage=f"[results=runs] {usage}".rstrip(),
                summary=summary,
                target=f"fontbench_leaderboard.{target}",
            )
            for name, usage, summary, target in _STUDY_COMMANDS
        ),
    ]
