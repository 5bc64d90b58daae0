"""`result.json`: a method's scores, and the metadata that decides which scores are comparable."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from fontbench.errors import NewerFormatError, UserError, describe_error
from fontbench.files import Record, read_record
from fontbench.protocol.definition import Split
from fontbench.results.format_1 import infer_test_time_tuning
from fontbench.results.result_files import has_result_file, read_result_file

log = logging.getLogger(__name__)
RESULT, GLYPH_SCORES, SAMPLE_GRID = "result.json", "scores.csv", "sheet.png"
WEIGHTS = "weights.safetensors"
FOLD_COUNT = 10


class TrainingInfo(Record, kw_only=True, frozen=True):
    images: int
    seconds: float
    hardware: str
    loss_networks: list[str] = msgspec.field(name="trained_against")  # pretrained weights that a loss used
    trained_with_pairs: bool = msgspec.field(name="given_pairs")  # an unpaired method under a paired recipe


class MethodInfo(msgspec.Struct, kw_only=True, frozen=True):
    model: str
    kind: Literal["method", "control", "outside"]
    preset: str = ""  # empty where no preset shapes the glyphs; it is then in every preset's table
    recipe: str = ""
    changes: tuple[str, ...] = ()  # training options that differ from the preset's, as key=value
    generation: tuple[str, ...] = ()  # likewise, the options that only affect generation
    init: str = ""  # the weights that training started from; empty for a random initialisation
    model_revision: int = 1
    recipe_revision: int = 1
    remark: str = ""
    seed: int = 0
    # What the method was given. None means that an outside method did not declare it.
    shots: int | None = None  # the references read for one glyph
    test_time_tuning: bool | None = None  # it optimises weights or codes on the references
    reads_training_faces: bool | None = None  # it reads the target character in training faces
    outside_data: str | None = None  # training data other than the protocol's; empty for none
    parameters: int | None = None
    training: TrainingInfo | None = None
    glyphs_per_second: float | None = None
    resized: str = ""
    grey_levels: int = 256  # of the stored glyphs; if fewer, they were quantised after scoring

    @property
    def variant(self) -> tuple[str, ...]:
        """The `key=value` items that distinguish rows of one model."""
        return (*self.changes, *[f"init={self.init}"] * bool(self.init), *self.generation)


class ProtocolSummary(msgspec.Struct, kw_only=True, frozen=True):
    id: str
    data: str
    faces: Literal["test", "validation"]
    size: int
    content: str
    references: int
    pairs: dict[Split, int]
    lineages: dict[str, str] = {}  # scored face -> lineage; a face that is absent is its own lineage


class Scores(msgspec.Struct, kw_only=True, frozen=True):
    """`add_statistics` computes `mean`, `low`, `high` and `residuals`."""

    mean: float = 0.0
    low: float | None = None
    high: float | None = None
    faces: Annotated[dict[str, float], msgspec.Meta(min_length=1)]
    real: dict[str, float] = {}
    # Little-endian float32 [sorted faces, folds of characters]; see folds.py. Empty for a metric of whole
    # fonts, and None in format 1.
    residuals: bytes | None = None

    def __post_init__(self) -> None:
        fold_count, remainder = divmod(len(self.residuals or b""), 4 * len(self.faces))
        if remainder or fold_count > FOLD_COUNT:
            raise ValueError(f"residuals must have up to {FOLD_COUNT} numbers for each face")


class MetricVersion(NamedTuple):
    """Scores of one metric are comparable only if this is equal."""

    revision: int
    code: str
    options: str


class Measurement(msgspec.Struct, kw_only=True, frozen=True):
    label: str
    higher_is_better: bool
    options: str  # the metric's config
    revision: int = 1
    code: str = ""  # the digest of a plugin's source, or of edited built-in source
    settings: dict[str, str]
    splits: dict[Split, Scores]
    note: str = ""  # why some or all glyphs have no score

    @property
    def version(self) -> MetricVersion:
        return MetricVersion(self.revision, self.code, self.options)


class Result(Record, kw_only=True, frozen=True):
    format: int = 2
    method_info: MethodInfo = msgspec.field(name="entrant")
    protocol: ProtocolSummary
    metrics: dict[str, Measurement]
    glyphs_sha256: str
    environment: dict[str, str]

    def __post_init__(self) -> None:
        if self.format == 1:
            msgspec.structs.force_setattr(self, "method_info", _infer_given(self.method_info))
            msgspec.structs.force_setattr(self, "format", 2)

    @property
    def has_residuals(self) -> bool:
        return all(s.residuals is not None for m in self.metrics.values() for s in m.splits.values())


def _infer_given(method_info: MethodInfo) -> MethodInfo:
    """Format 1 recorded neither tuning nor outside data, and no declarations of an outside method."""
    if method_info.kind == "outside":
        return msgspec.structs.replace(method_info, reads_training_faces=None)
    tuning = infer_test_time_tuning(method_info.model, method_info.changes)
    return msgspec.structs.replace(method_info, test_time_tuning=tuning, outside_data="")


def read_result(directory: Path) -> Result | None:
    """The directory's result. A damaged one is logged and counts as absent; a newer format is an error."""
    if not (directory / RESULT).is_file():
        return None
    try:
        return read_record(directory / RESULT, Result)
    except NewerFormatError:
        raise
    except (UserError, OSError) as error:
        log_skipped(describe_error(error))
        return None


def log_skipped(message: str) -> None:
    log.warning("skipped: %s", message)


def find_results(root: Path, on_skipped: Callable[[str], None] = log_skipped) -> dict[Path, Result]:
    """Every result below `root`, by directory. `on_skipped` gets the error of each unreadable one."""
    results = {}
    for path in sorted(root.rglob(RESULT)):
        try:
            results[path.parent] = read_record(path, Result)
        except (UserError, OSError) as error:
            on_skipped(describe_error(error))
    return results


def has_all_glyph_scores(directory: Path, result: Result) -> bool:
    """Whether `scores.csv` has a header and one complete line for each scored pair."""
    path, line_count = directory / GLYPH_SCORES, 1 + sum(result.protocol.pairs.values())
    return has_result_file(path) and read_result_file(path).count(b"\n") == line_count
