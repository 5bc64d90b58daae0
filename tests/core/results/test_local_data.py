import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

from fontbench.errors import UserError
from fontbench.protocol.benchmark import Benchmark
from fontbench.results.ground_truth import open_ground_truth
from fontbench.results.local_data import MissingDataError, find_benchmark
from fontbench.results.result import ProtocolSummary


def summarize_protocol(benchmark):
    protocol = benchmark.protocol
    return ProtocolSummary(
        id=protocol.id,
        data=benchmark.store.catalogue.name,
        faces="test",
        size=protocol.size,
        content=benchmark.content.name,
        references=protocol.references,
        pairs={},
    )


@pytest.mark.parametrize(("scored", "references"), [(1, None), (7, 2), (None, None)])
def test_a_protocol_is_found_from_its_id(store, scored, references):
    benchmark = Benchmark(store, scored).with_references(references)
    assert find_benchmark(summarize_protocol(benchmark), store).protocol == benchmark.protocol


@pytest.mark.parametrize("fields", [{"id": "0" * 12}, {"size": 64}, {"references": 10**6}])
def test_other_data_is_refused(store, fields):
    summary = msgspec.structs.replace(summarize_protocol(Benchmark(store, 3)), **fields)
    with pytest.raises(UserError, match="is not the data of protocol"):
        find_benchmark(summary, store)


def test_the_ground_truth_opens_once_its_store_is_prepared(store, tmp_path, monkeypatch):
    monkeypatch.setenv("FONTBENCH_CACHE", str(tmp_path / "cache"))
    benchmark = Benchmark(store, 3)
    with pytest.raises(MissingDataError, match="fontbench data prepare"):
        open_ground_truth(Path("runs"), summarize_protocol(benchmark))
    assert not list(tmp_path.iterdir())

    shutil.copytree(store.directory, "cache/stores/any-name")
    ground_truth = open_ground_truth(Path("runs"), summarize_protocol(benchmark))
    assert ground_truth.index.tasks == benchmark.get_tasks("test")
    for task in ground_truth.index.tasks:
        assert np.array_equal(ground_truth.read_truth(task), benchmark.read_truth(task))
