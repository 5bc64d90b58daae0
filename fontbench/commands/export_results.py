"""`fontbench results export`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.errors import UserError
from fontbench.files import stage_directory, write_bytes, write_record
from fontbench.output_paths import require_empty_directory
from fontbench.results.result import GLYPH_SCORES, RESULT
from fontbench.results.result_files import has_result_file, read_result_file
from fontbench.results.selection import Selection, select_tables


@dataclass
class ExportResultsConfig(Selection):
    out: Path | None = None


def command(arguments: Sequence[str]) -> None:
    """Writes two named files for each result and no other, so that no later kind of file can leak."""
    config = compose_config(ExportResultsConfig, parse_overrides(arguments))
    output_directory = require_empty_directory(config.out)
    if config.shipped:
        raise UserError("every installation has the shipped results; remove shipped=true")
    blocks = (block for table in select_tables(config) for block in table.blocks)
    results = {path: result for block in blocks for row in block.rows for path, result in row.results.items()}
    with stage_directory(output_directory) as staged:
        for path, result in results.items():
            directory = staged / path.relative_to(config.results)
            if has_result_file(path / GLYPH_SCORES):
                write_bytes(directory / GLYPH_SCORES, read_result_file(path / GLYPH_SCORES))
            write_record(directory / RESULT, result)
    print(f"Wrote the scores of {len(results):,} results to {output_directory}, without any glyph.")
