"""The most similar pairs of faces from different lineages, which set the defaults of `data.similarity`.

python benchmarks/similarity.py data=hangul data.size=64
python benchmarks/similarity.py data=fonts data.path=DIR data.chars=latin data.similarity=1

With `data.similarity=1`, a lineage is a font family.
"""

import sys
from itertools import combinations

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.runs.data import open_benchmark
from fontbench_datasets.user_fonts.similarity import compute_similarities

PAIR_COUNT = 30


def main() -> None:
    store = open_benchmark(compose_config(Settings, parse_overrides(sys.argv[1:]))).store
    faces, lineages = list(store.faces.values()), store.get_lineages()
    similarities, thresholds = compute_similarities(faces)
    pairs = [
        (similarities[row, column], thresholds[row, column], first.name, second.name)
        for (row, first), (column, second) in combinations(enumerate(faces), 2)
        if lineages[first.name] != lineages[second.name]
    ]
    for similarity, threshold, *names in sorted(pairs, reverse=True)[:PAIR_COUNT]:
        print(f"{similarity:.3f} (threshold {threshold:.2f})", *names)


if __name__ == "__main__":
    main()
