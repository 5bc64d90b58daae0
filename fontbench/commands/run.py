"""`fontbench run`."""

from collections.abc import Sequence

from fontbench.commands.sweep import parse_jobs, run_jobs
from fontbench.config.checks import check_choice
from fontbench.runs.config_file import format_config
from fontbench.runs.initialisation import compose_run
from fontbench.runs.sweep import schedule_jobs

PRINT_FLAGS = ("--cfg", "-c")


def command(arguments: Sequence[str]) -> None:
    options, is_dry_run = [], False
    for argument in (remaining := iter(arguments)):
        flag, _, value = argument.partition("=")
        if flag in PRINT_FLAGS:
            check_choice(flag, value or next(remaining, ""), ("job",))
            is_dry_run = True
        elif argument != "--resolve":  # a config has no interpolations to resolve
            options.append(argument)
    jobs = {name: compose_run(values) for name, values in parse_jobs(options).items()}
    if is_dry_run:
        print("---\n".join(map(format_config, jobs.values())), end="")
    else:
        run_jobs(schedule_jobs(jobs))
