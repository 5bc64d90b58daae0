"""`fontbench data prepare`."""

from collections.abc import Sequence

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.errors import format_truncated_list
from fontbench.files import cache_folder
from fontbench.glyphs.grid import GridCell, Label, render_grid, write_png
from fontbench.glyphs.store import ROLES
from fontbench.protocol.benchmark import Benchmark
from fontbench.runs.data import open_benchmark

CONTACT_COLUMNS, CONTACT_FACES = 12, 100


def command(arguments: Sequence[str]) -> None:
    benchmark = open_benchmark(compose_config(Settings, parse_overrides(arguments)))
    store, protocol = benchmark.store, benchmark.protocol
    glyph_count = sum(len(face.characters) for face in store.catalogue.faces)
    print(f"Store: {store.directory}")
    print(f"Protocol {protocol.id}: {glyph_count:,} glyphs of {len(store.faces)} faces at {protocol.size} px")
    print(
        f"Characters: {len(protocol.seen):,} seen, {len(protocol.unseen):,} unseen, "
        f"{protocol.references} references"
    )
    for role in ROLES:
        names = [face.name for face in store.get_faces(role)]
        print(f"  {role} ({len(names)}): {format_truncated_list(names, 12)}")
    path = cache_folder() / "sheets" / f"{store.catalogue.name}-{protocol.id}.png"
    write_png(path, render_grid(_build_contact_blocks(benchmark), protocol.size))
    print(f"Contact sheet: {path}")


def _build_contact_blocks(benchmark: Benchmark) -> list[list[list[GridCell]]]:
    protocol, blocks = benchmark.protocol, []
    columns = (protocol.reference_set[: CONTACT_COLUMNS // 2] + protocol.scored["UFUC"])[:CONTACT_COLUMNS]
    for role in ROLES:
        rows: list[list[GridCell]] = [
            [Label(f"{face.name} ({role})", 300), *(face.read(c)[0] if c in face else None for c in columns)]
            for face in benchmark.store.get_faces(role)[:CONTACT_FACES]
        ]
        blocks += [rows] if rows else []
    return blocks
