"""The core's commands. Each module is imported only when its command runs."""

from fontbench.plugins import CommandEntry

COMMANDS = (
    CommandEntry(
        name="list",
        summary="show the models, data sets, metrics and presets",
        target="fontbench.commands.listing:command",
    ),
    CommandEntry(
        name="run",
        usage="[-m] model=NAME [preset=quick] [seed=0] [results=runs] [trainer.images=N] [faces=validation]"
        " [init=NAME|DIR|FILE] [config=FILE.yaml] [--cfg job]",
        summary="train, score and print the table; run again, it resumes. -m sweeps over a,b values",
        target="fontbench.commands.run:command",
    ),
    CommandEntry(
        name="evaluate",
        usage="[-m] run=DIR|NAME [faces=test|validation] [references=N] [metrics=all] [model.OPTION=VALUE]"
        " [generation.seed=0] [generation.tuning_steps=N] [preset=quick]",
        summary="score a trained run again, or shipped weights; generation options need no retraining",
        target="fontbench.commands.evaluate:command",
    ),
    CommandEntry(
        name="report",
        usage="[results=runs] [shipped=true] [models=a,b] [labels=A,B] [preset=quick] [columns=a,b] "
        "[format=table|md|csv|latex|json] [by=font|complexity] [split=UFUC] [faces=test|validation] "
        "[given=none] [max_references=N] [rank=METRIC]",
        summary="compare every result in a directory",
        target="fontbench.commands.report:command",
    ),
    CommandEntry(
        name="compare",
        usage="out=FILE.pdf|FILE.png [results=runs] [shipped=true] [models=a,b] [labels=A,B] [preset=quick] "
        "[fonts=N|a,b] [chars=TEXT | count=4] [split=UFUC] [seed=0] [replace=true]",
        summary="draw several methods' glyphs between the content, the references and the ground truth",
        target="fontbench.commands.compare:command",
    ),
    CommandEntry(
        name="rescore",
        usage="metrics=a,b [results=runs] [shipped=true] [models=a,b] [preset=quick]",
        summary="score stored glyphs with further metrics, those of shipped and submitted rows too",
        target="fontbench.commands.rescore:command",
    ),
    CommandEntry(
        name="submit",
        usage="run=DIR out=FILE.fontbench [replace=true]",
        summary="write a result's generated glyphs, scores and declarations as one file",
        target="fontbench.commands.submit:command",
    ),
    CommandEntry(
        name="verify",
        usage="submission=FILE [metrics=a,b] [data=NAME data.path=DIR]",
        summary="recompute a submission's scores from its glyphs, and name those that differ",
        target="fontbench.commands.verify:command",
    ),
    CommandEntry(
        name="results export",
        usage="out=DIR [results=runs] [models=a,b] [preset=quick]",
        summary="copy the scores of results without any glyph, as for private fonts",
        target="fontbench.commands.export_results:command",
    ),
    CommandEntry(
        name="bench",
        usage="model=NAME [preset=quick] [only=generate|train] [glyphs=1000] [steps=10] [format=json]",
        summary="time a model's training and generation, and report memory and start-up cost",
        target="fontbench.commands.bench:command",
    ),
    CommandEntry(
        name="score",
        usage="predictions=DIR name=NAME [results=runs] [preset=quick] [seed=0] [replace=true] [shots=N] "
        "[test_time_tuning=true|false] [reads_training_faces=true|false] [outside_data=none|TEXT] "
        "[parameters=N]",
        summary="score DIR/FONT/永.png, made by any external program",
        target="fontbench.commands.score:command",
    ),
    CommandEntry(
        name="data prepare",
        usage="data=open|open_v2|hangul [data.mirror=FILE|URL|DIR], or data=fonts data.path=DIR",
        summary="fetch and render a data set, and describe its store",
        target="fontbench.commands.prepare:command",
    ),
    CommandEntry(
        name="data export",
        usage="out=DIR [truth=true] [reads_training_faces=true] [preset=quick]",
        summary="write the images and pairs that an external program needs",
        target="fontbench.commands.export:command",
    ),
    CommandEntry(
        name="weights export",
        usage="run=DIR out=DIR [replace=true]",
        summary="write a run's weights in float16 with a model card, to ship or to score on other data",
        target="fontbench.commands.weights_export:command",
    ),
    CommandEntry(
        name="plugin new",
        usage="NAME",
        summary="write an installable package with a small trainable generator into ./NAME",
        target="fontbench.commands.plugin_new:command",
    ),
    CommandEntry(
        name="plugin check",
        usage="model=NAME [model.OPTION=VALUE ...]",
        summary="train a model for a few steps and test its contract",
        target="fontbench.commands.plugin_check:command",
    ),
)
