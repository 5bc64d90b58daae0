"""Prints the FSFont paper's tables beside the shipped results, and tests each of their orderings.

python benchmarks/published.py [preset=quick] [data=NAME]

The published figures are from Tang et al., CVPR 2022, Tables 1 and 2, on UFUC.
"""

import sys
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.results.selection import Selection, matches_pattern, select_tables
from fontbench.results.shipped import find_shipped_results
from fontbench.results.statistics import SIGNIFICANCE, adjust_p_values
from fontbench.results.table import build_samples

METRICS = ("l1", "rmse", "ssim", "lpips")
SAM, SR, RS = "model.sam=false", "model.self_reconstruction=false", "model.reference_selection=false"
# Name -> the pattern of its row, and its published scores.
METHODS = {
    "FSFont": ("fsfont:default", (0.106, 0.283, 0.642, 0.1627)),
    "AGIS-Net": ("agisnet:default", (0.114, 0.302, 0.623, 0.1877)),
    "LF-Font": ("lffont:default", (0.138, 0.334, 0.577, 0.2018)),
    "DG-Font": ("dgfont:default", (0.141, 0.341, 0.573, 0.2151)),
    "FUNIT": ("funit:default", (0.152, 0.345, 0.532, 0.2424)),
    "MX-Font": ("mxfont:default", (0.153, 0.352, 0.573, 0.2317)),
}
ABLATIONS = {
    "without SAM": (f"fsfont:{SAM}", (0.113, 0.294, 0.621, 0.1822)),
    "without SR": (f"fsfont:{SR}", (0.127, 0.318, 0.596, 0.1859)),
    "without reference selection": (f"fsfont:{RS}", (0.114, 0.292, 0.624, 0.1798)),
    "without all three": (f"fsfont:{SAM}:{SR}:{RS}", (0.131, 0.338, 0.584, 0.2189)),
}
PUBLISHED = METHODS | ABLATIONS
PAIRS_BY_TABLE = {"Table 1": [*combinations(METHODS, 2)], "Table 2": [("FSFont", name) for name in ABLATIONS]}


def find_row_indices(rows):
    """Name -> the index of its row, under the recipe revision with the most rows. Ties go to the newest."""
    by_revision = defaultdict(dict)
    for name, (pattern, _) in PUBLISHED.items():
        for index, row in enumerate(rows):
            if any(matches_pattern(row.method_info, pattern + term) for term in ("", ":superseded")):
                by_revision[row.method_info.recipe_revision].setdefault(name, index)
    return max((indices for _, indices in sorted(by_revision.items(), reverse=True)), key=len, default={})


def classify_orderings(table, rows, indices, column, pairs):
    """(better, worse) in the paper -> the outcome here, with Holm's correction over `pairs`."""
    ((sample_indices, sample),) = build_samples(table, rows, column)
    positions = {name: sample_indices.index(index) for name, index in indices.items()}
    sign = -1 if column.higher_is_better else 1
    losses = {name: sign * PUBLISHED[name][1][METRICS.index(column.name)] for name in indices}
    orderings = [
        tuple(sorted(pair, key=losses.get))
        for pair in pairs
        if set(pair) <= losses.keys() and losses[pair[0]] != losses[pair[1]]
    ]
    better, worse = np.array([[positions[name] for name in pair] for pair in orderings], int).reshape(-1, 2).T
    p_values = sample.compute_p_values()[better, worse]
    directions = np.where(sign * (sample.means[worse] - sample.means[better]) > 0, "holds", "reversed")
    outcomes = np.where(adjust_p_values(p_values) < SIGNIFICANCE, directions, "unresolved")
    return dict(zip(orderings, outcomes.tolist(), strict=True)), int((p_values < SIGNIFICANCE).sum())


def format_markdown_table(header, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def format_outcomes(title, tests):
    """A table of counts, and a list of the resolved orderings. `tests` is by metric."""
    counts, resolved = {}, defaultdict(list)
    for label, (outcomes, uncorrected_count) in tests.items():
        totals = Counter(outcomes.values())
        counts[label] = [totals["holds"], totals["reversed"], totals["unresolved"], uncorrected_count]
        for (better, worse), outcome in outcomes.items():
            if outcome != "unresolved":
                resolved[f"{outcome.capitalize()}: {better} over {worse}"].append(label)
    counts["All"] = np.sum(list(counts.values()), 0)
    header = [f"Orderings of {title}", "Hold", "Reversed", "Unresolved", "Resolved, if uncorrected"]
    return [
        format_markdown_table(header, [[label, *row] for label, row in counts.items()]),
        "\n".join(f"- {text}, on {', '.join(labels)}" for text, labels in sorted(resolved.items())),
    ]


def format_comparison(table):
    """Empty if the table has fewer than two of the paper's rows."""
    rows = next(block.rows for block in table.blocks if block.split == "UFUC")
    if len(indices := find_row_indices(rows)) < 2:
        return ""
    columns = [column for name in METRICS for column in table.columns if column.name == name]
    scores = [
        [name, *(f"{score:.3f}" for score in PUBLISHED[name][1])]
        + [f"{rows[index].cells[metric].estimate.mean:.3f}" for metric in METRICS]
        for name, index in indices.items()
    ]
    labels = [column.label for column in columns]
    sections = [
        f"Preset {table.preset}, {table.protocol.data}, UFUC.",
        format_markdown_table(["", *(f"Published {label}" for label in labels), *labels], scores),
    ]
    for title, pairs in PAIRS_BY_TABLE.items():
        if any(set(pair) <= indices.keys() for pair in pairs):
            tests = {
                column.label: classify_orderings(table, rows, indices, column, pairs) for column in columns
            }
            sections += format_outcomes(title, tests)
    return "\n\n".join(filter(None, sections))


def format_comparisons(arguments):
    tables = select_tables(compose_config(Selection, parse_overrides(arguments)), find_shipped_results({}))
    return "\n\n".join(filter(None, map(format_comparison, tables)))


if __name__ == "__main__":
    print(format_comparisons(sys.argv[1:]))
