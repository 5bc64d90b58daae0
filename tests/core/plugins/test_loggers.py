import logging
import logging.handlers
from pathlib import Path

from fontbench.plugins.loggers import attach_log_handler

ANNOUNCEMENT = """
from fontbench.plugins import GeneratorEntry, hookimpl

@hookimpl
def fontbench_generators():
    return [GeneratorEntry(name="verbose", summary="", target="verbose_code:Verbose")]
"""
IMPLEMENTATION = """
import logging

from fontbench.methods import Generator

class Verbose(Generator):
    def adapt(self, references):
        logging.getLogger(__name__).info("plugin info")
        logging.getLogger(__name__).debug("plugin debug")
        logging.getLogger("unrelated_library").info("library info")

    def generate(self, state, characters):
        return self.context.content(characters)
"""


def test_a_method_plugin_logs_to_the_terminal_and_to_run_log(cli, install_plugin, smoke_options):
    install_plugin("verbose", ANNOUNCEMENT)
    Path("site/verbose_code.py").write_text(IMPLEMENTATION)
    stderr = cli("run", "model=verbose", *smoke_options).err
    run_log = next(Path("runs").glob("verbose-*/run.log")).read_text()
    messages = "plugin info", "plugin debug", "library info"
    assert [message in stderr for message in messages] == [True, False, False]
    assert [message in run_log for message in messages] == [True, True, False]


def test_a_handler_gets_each_record_once_and_only_while_attached():
    handler = logging.handlers.BufferingHandler(capacity=10)
    loggers = [logging.getLogger(name) for name in ("fontbench.metrics.fid", "fontbench_fsfont.method")]
    with attach_log_handler(handler):
        for logger in loggers:
            logger.info("attached")
    for logger in loggers:
        logger.warning("detached")
    assert [record.name for record in handler.buffer] == [logger.name for logger in loggers]
