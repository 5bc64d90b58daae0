"""`fontbench plugin check`."""

from collections.abc import Sequence

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.diagnostics.conformance import ConformanceSuite
from fontbench.errors import FontbenchError, UserError, describe_plugin_error
from fontbench.inference.factory import GeneratorFactory
from fontbench.runs.data import open_benchmark

DEFAULTS = {"preset": "smoke", "references": "8", "trainer.precision": "float32", "trainer.device": "cpu"}


def command(arguments: Sequence[str]) -> None:
    values = parse_overrides(arguments)
    if "model" not in values:
        raise UserError("name the model to check with model=NAME")
    settings = compose_config(Settings, DEFAULTS | values)
    factory = GeneratorFactory.from_settings(settings, open_benchmark(settings))
    for title, check in ConformanceSuite(factory).list_checks().items():
        try:
            check()
        except UserError:
            raise
        except Exception as error:  # a plugin's own code can raise anything
            cause = describe_plugin_error(error, [factory.entry.module])
            raise FontbenchError(f"{settings.model_name} fails '{title}': {cause}") from error
        print(f"ok  {title}")
