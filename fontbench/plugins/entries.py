"""An entry names a generator, data set, metric or command, without importing its code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from fontbench.errors import UserError, describe_plugin_error


@dataclass
class NoOptions:
    pass


@dataclass
class DataConfig:
    """Every data set takes `data.size`, in pixels. None means the data set's own size."""

    size: int | None = None


def require_at_least(config: object, **minimums: float) -> None:
    """For the `__post_init__` of a model's config."""
    for name, minimum in minimums.items():
        if (value := getattr(config, name)) is not None and not value >= minimum:
            raise UserError(f"model.{name}={value} is out of range; it must be {minimum} or more")


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    summary: str
    target: str  # "package.module:attribute"

    @property
    def module(self) -> str:
        return self.target.partition(":")[0]

    def load(self) -> Any:
        try:
            return resolve_name(self.target)
        except Exception as error:
            cause = describe_plugin_error(error, [self.module])
            raise UserError(
                f"cannot load {self.name} from {self.target} ({cause}); correct it or reinstall it"
            ) from error


@dataclass(frozen=True, kw_only=True)
class GeneratorEntry(Entry):
    """`target` is a subclass of `fontbench.methods.Generator`."""

    config: type = NoOptions
    revision: int = 1  # raise it whenever the same options would give other results
    narrow: Mapping[str, object] = field(default_factory=dict)  # options that shrink it for a CPU
    short: Mapping[str, object] = field(default_factory=dict)  # options that it needs to learn in a short run
    # Fields of `config` that training never reads, such as a sampler's steps. Changing one does not retrain.
    generation_options: tuple[str, ...] = ()
    # The field of `config` that counts the steps of its own test-time tuning, if it has any. If it is a
    # generation option, `generation.tuning_steps` sets it, in place of the shared tuning.
    tuning_option: str | None = None
    own_optimiser: bool = False  # the short recipe keeps its optimisers and their learning rates
    weights: Path | None = None  # the directory of its shipped weights, from `fontbench weights export`
    content: str = "drawn"  # the content glyph's form under its published recipe; or "centre_line"
    unpaired: bool = False  # its published recipe never sees one character in two faces
    size_multiple: int = 1  # it generates only at multiples of this many pixels
    smallest_size: int = 16
    remark: str = ""  # shown beside its name in every table
    control: bool = False  # a baseline without training, included in every table
    reads_training_faces: bool = False  # may read the target character in training faces

    def __post_init__(self) -> None:
        for name in (*self.generation_options, self.tuning_option):
            if name is not None and name not in getattr(self.config, "__dataclass_fields__", ()):
                raise TypeError(f"{self.name} declares the option {name!r}, which its config lacks")


@dataclass(frozen=True, kw_only=True)
class DatasetEntry(Entry):
    """`target` takes the config and returns a `fontbench.glyphs.store.GlyphStore`."""

    config: type = DataConfig


@dataclass(frozen=True, kw_only=True)
class MetricEntry(Entry):
    """`target` is a subclass of `fontbench.scoring.metric.Metric`."""

    label: str
    higher_is_better: bool
    config: type = NoOptions
    revision: int = 1  # raise it whenever the same options would give other results
    groups: tuple[str, ...] = ("all",)  # the values of `metrics=` that include it
    rates_real_glyphs: bool = False  # tables also show the score of the ground truth


@dataclass(frozen=True, kw_only=True)
class CommandEntry(Entry):
    """`target` takes the arguments. The name may be two words, as in `data inspect`."""

    usage: str = ""


@dataclass(frozen=True, kw_only=True)
class PageEntry(Entry):
    """An owner-only page of the app, at `/NAME`. `target` takes the results directory and calls Streamlit."""

    title: str
