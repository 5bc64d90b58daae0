"""What a plugin imports to register its entries. Nothing here loads a heavy library."""

from fontbench.plugins.entries import (
    CommandEntry,
    DataConfig,
    DatasetEntry,
    GeneratorEntry,
    MetricEntry,
    NoOptions,
    PageEntry,
    require_at_least,
)
from fontbench.plugins.hooks import hookimpl

__all__ = [
    "CommandEntry",
    "DataConfig",
    "DatasetEntry",
    "GeneratorEntry",
    "MetricEntry",
    "NoOptions",
    "PageEntry",
    "hookimpl",
    "require_at_least",
]
