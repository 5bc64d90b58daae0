from pathlib import Path

from fontbench.protocol.benchmark import Benchmark
from support.synthetic import CHARACTERS, ROLES, build_store, render_glyph


def test_references_are_seen_and_never_scored(store):
    protocol = Benchmark(store, None).protocol
    assert set(protocol.reference_set) < set(protocol.seen)
    assert set(protocol.scored["UFSC"]) == set(protocol.seen) - set(protocol.reference_set)
    assert set(protocol.scored["UFUC"]) == set(protocol.unseen)
    assert not set(protocol.seen) & set(protocol.unseen)


def test_the_id_changes_with_everything_that_affects_a_score(store):
    def render_with_one_changed_pixel(character, design, size):
        glyph = render_glyph(character, design, size)
        glyph[0, 0] -= design == 6 and character == CHARACTERS[9]
        return glyph

    base = Benchmark(store, 5)
    assert Benchmark(build_store(Path("copy")), 5).protocol.id == base.protocol.id
    others = [
        Benchmark(store, 6),
        base.with_references(3),
        Benchmark(build_store(Path("size"), size=40), 5),
        Benchmark(build_store(Path("roles"), roles=(*ROLES[:-1], "train")), 5),
        Benchmark(build_store(Path("pixel"), glyph=render_with_one_changed_pixel), 5),
    ]
    assert len({benchmark.protocol.id for benchmark in [base, *others]}) == 6
    assert base.protocol.describe_differences(others[-1].protocol) == "faces test6"
