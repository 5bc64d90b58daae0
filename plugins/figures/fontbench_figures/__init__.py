"""The papers' figures, from any trained run."""

from fontbench.plugins import CommandEntry, hookimpl


@hookimpl
def fontbench_commands() -> list[CommandEntry]:
    return [
        CommandEntry(
            name="explain",
            usage="run=DIR|NAME text=… [beside=DIR|NAME] [font=NAME]"
            " [show=attention,components,outputs,fields]",
            summary="visualise a run's attention, component trees, outputs and receptive fields",
            target="fontbench_figures.explain:run_command",
        ),
        CommandEntry(
            name="specimen",
            usage="run=DIR|NAME text=… | file=PATH [fonts=a,b] [references=10] [mix=true]"
            " [out=specimen.png|.pdf]",
            summary="typeset a text in many generated styles",
            target="fontbench_figures.specimen:run_command",
        ),
    ]
