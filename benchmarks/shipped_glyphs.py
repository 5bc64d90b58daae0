"""What compact storage costs: bytes per glyph, and how far each mean moves when those glyphs are scored.

python benchmarks/shipped_glyphs.py DIR [DIR ...], each the directory of a run or of a shipped result.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from fontbench.config.compose import compose_config
from fontbench.config.schema import Settings
from fontbench.files import compute_file_digest
from fontbench.results.glyph_archive import GLYPHS, write_compact_glyphs
from fontbench.results.result import read_result
from fontbench.runs.stored_scoring import build_evaluation
from fontbench.runs.verification import recompute_result


def measure_result(directory):
    result = read_result(directory)
    settings = compose_config(Settings, {"metrics": ",".join(result.metrics)})
    with TemporaryDirectory() as name:
        write_compact_glyphs(path := Path(name, GLYPHS), directory / GLYPHS)
        print(
            f"{directory.name}: {path.stat().st_size / sum(result.protocol.pairs.values()):.0f} bytes a glyph"
        )
        compact = msgspec.structs.replace(result, glyphs_sha256=compute_file_digest(path))
        recomputed, _ = recompute_result(
            path.parent, compact, build_evaluation(result.protocol, settings, None)
        )
    for name, measurement in result.metrics.items():
        for split, scores in measurement.splits.items():
            change = recomputed.metrics[name].splits[split].mean - scores.mean
            print(f"  {name} {split}: {scores.mean:.4f} {change:+.4f}", flush=True)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure_result(Path(argument))
