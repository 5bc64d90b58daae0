"""The hooks. They only register entries; behaviour is in ordinary classes."""

from collections.abc import Iterable

import pluggy

from fontbench.plugins.entries import CommandEntry, DatasetEntry, GeneratorEntry, MetricEntry, PageEntry

PROJECT = "fontbench"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def fontbench_generators() -> Iterable[GeneratorEntry]:
    """Values of `model=`."""
    return ()


@hookspec
def fontbench_datasets() -> Iterable[DatasetEntry]:
    """Values of `data=`."""
    return ()


@hookspec
def fontbench_metrics() -> Iterable[MetricEntry]:
    """Values of `metrics=`."""
    return ()


@hookspec
def fontbench_commands() -> Iterable[CommandEntry]:
    """Subcommands that need a plugin's code, which the core never imports."""
    return ()


@hookspec
def fontbench_pages() -> Iterable[PageEntry]:
    """Pages of the app that need a plugin's code, which the leaderboard never imports."""
    return ()
