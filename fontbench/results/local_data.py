"""Finds the data on which a shipped or submitted result was scored, without downloading anything."""

from collections.abc import Iterator
from copy import copy

import msgspec

from fontbench.errors import UserError
from fontbench.files import cache_folder
from fontbench.glyphs.store import CATALOGUE, GlyphStore
from fontbench.plugins.registry import get_registry
from fontbench.protocol.benchmark import Benchmark
from fontbench.results.result import ProtocolSummary

PACKAGED_DATA = ("starter", "corner")  # their glyphs are inside the package


class MissingDataError(UserError):
    def __init__(self, protocol: ProtocolSummary) -> None:
        entry = get_registry().datasets.get(protocol.data)
        if protocol.data in PACKAGED_DATA:
            remedy = f"they are from another version of data={protocol.data}, which is not installed"
        elif entry is None or hasattr(entry.config, "path"):
            remedy = "run `fontbench data prepare` with the fonts and the data options that these results had"
        else:
            remedy = f"run `fontbench data prepare data={entry.name} data.size={protocol.size}` once"
        super().__init__(f"the real glyphs of protocol {protocol.id} are not on this machine; {remedy}")


def find_benchmark(protocol: ProtocolSummary, store: GlyphStore | None = None) -> Benchmark:
    """The benchmark with this protocol id, on `store`, or else on a packaged or prepared one."""
    for candidate in [store] if store else _iterate_stores(protocol):
        if benchmark := _match_protocol(candidate, protocol):
            return benchmark
    if store:
        raise UserError(f"{store.directory} is not the data of protocol {protocol.id}; change data=")
    raise MissingDataError(protocol)


def _iterate_stores(protocol: ProtocolSummary) -> Iterator[GlyphStore]:
    if protocol.data in PACKAGED_DATA:
        entry = get_registry().datasets[protocol.data]
        yield entry.load()(entry.config())
        return
    for path in sorted(cache_folder().glob(f"stores/*/{CATALOGUE}")):
        try:
            store = GlyphStore(path.parent)
        except UserError:  # `data prepare`, which the error recommends, reports what is wrong with it
            continue
        if store.catalogue.name == protocol.data:
            yield store


def _match_protocol(store: GlyphStore, summary: ProtocolSummary) -> Benchmark | None:
    """A result does not record `scored=`. Each value selects a prefix of one order, so all are tried."""
    if store.catalogue.size != summary.size:
        return None
    try:
        unlimited = Benchmark(store, None).with_references(summary.references)
    except UserError:
        return None
    scored = unlimited.protocol.scored
    for count in range(1, max(map(len, scored.values())) + 1):
        prefixes = {split: characters[:count] for split, characters in scored.items()}
        if (protocol := msgspec.structs.replace(unlimited.protocol, scored=prefixes)).id == summary.id:
            benchmark = copy(unlimited)
            benchmark.protocol = protocol
            return benchmark
    return None
