"""`fontbench rescore`."""

import logging
from collections.abc import Sequence

from fontbench.commands.report import print_report
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.results.glyph_archive import GLYPHS
from fontbench.results.result_files import has_result_file
from fontbench.results.selection import Selection, select_tables
from fontbench.runs.pipeline import Results
from fontbench.runs.stored_scoring import open_store, rescore_results

log = logging.getLogger(__name__)
SETTINGS_KEY_PREFIXES = ("metrics", "metric.", "trainer.device", "data.")


def command(arguments: Sequence[str]) -> None:
    values = parse_overrides(arguments)
    if "metrics" not in values:
        raise UserError("name the metrics to add, as in metrics=dino,fid")
    # Alone, `data=` selects rows. With its own options, it says where their data is.
    has_data_options = any(key.startswith("data.") for key in values)
    keys = [
        key for key in values if key.startswith(SETTINGS_KEY_PREFIXES) or (key == "data" and has_data_options)
    ]
    options = {key: values.pop(key) for key in keys}
    selection = compose_config(Selection, values)
    settings = compose_config(Settings, options | {"results": str(selection.results)})

    rescored: Results = {}
    for table in select_tables(selection):
        results = {}
        for row in (row for block in table.blocks[:1] for row in block.rows):
            for path, result in row.results.items():
                if has_result_file(path / GLYPHS):
                    results[path] = result
                elif row.method_info.kind != "control":  # the pipeline generates the controls
                    log.warning("skipped: %s does not have all its glyphs", path)
        if results:
            store = open_store(settings, table.protocol.size) if has_data_options else None
            rescored |= rescore_results(results, settings, store)
    if not rescored:
        raise UserError("none of these results has all its glyphs; select others, or run them again")
    print_report(rescored)
