"""How every metric responds to known changes of real glyphs: the tables of docs/metrics.md.

python benchmarks/metric_responses.py [key=value ...], with the options of `fontbench run` that select data,
metrics and the number of characters. It uses the validation faces.
"""

import sys
from functools import partial

import numpy as np
import torch

import glyph_faults as faults
from fontbench.config.checks import select_metrics
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.glyphs.tensors import to_tensor
from fontbench.inference.generation import load_references
from fontbench.metrics.strokes.errors import count_errors
from fontbench.metrics.strokes.extraction import Skeleton
from fontbench.runs.data import get_scored_tasks, open_benchmark
from fontbench.runtime.device import Hardware
from fontbench.scoring.evaluator import MetricRunner, MetricScores

DEFAULTS = {"faces": "validation", "metrics": "all", "scored": 10, "references": 20}
ANOTHER_FONT = "another font (the content font)"
STROKE_FAULTS = {
    "one stroke erased": faults.erase_stroke,
    "one dot erased": faults.erase_dot,
    "one stroke cut": faults.cut_stroke,
    "one stroke added": faults.add_stroke,
}


def build_variants(truth, content, rng):
    """Each change's glyphs, with None where the change does not apply."""
    warp = partial(faults.warp_glyph, rng=rng, distance=0.02)
    changes = {
        "unchanged": np.copy,
        **{name: partial(fault, rng=rng) for name, fault in STROKE_FAULTS.items()},
        "blur, sigma 1/64": partial(faults.blur_glyph, sigma=1 / 64),
        "blur, sigma 1/32": partial(faults.blur_glyph, sigma=1 / 32),
        "shift by 1/32": partial(faults.shift_glyph, distance=1 / 32),
        "strokes wider by 1/64": faults.embolden_glyph,
        "another layout": warp,
        "mean of five layouts": lambda glyph: np.mean([warp(glyph) for _ in range(5)], 0).astype(np.uint8),
    }
    return {name: list(map(change, truth)) for name, change in changes.items()} | {
        ANOTHER_FONT: list(content),
        "another character": list(np.roll(truth, 1, 0)),
        "blank": list(np.full_like(truth, 255)),
    }


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def print_metric_responses(runners, cases):
    """`cases` holds a task, its ground truth and its variants. A change that does not apply is left out.

    A font metric needs every glyph, and gets the unchanged one there.
    """
    names = list(cases[0][2])
    columns = []
    for runner in runners:
        means = {name: [] for name in names}
        for task, truth, variants in cases:
            outputs = [MetricScores() for _ in names]
            predictions = [
                np.array(
                    [real if glyph is None else glyph for glyph, real in zip(glyphs, truth, strict=True)]
                )
                for glyphs in variants.values()
            ]
            runner.score_task(task, truth, predictions, outputs)
            for (name, glyphs), output in zip(variants.items(), outputs, strict=True):
                if output.glyphs:
                    means[name] += list(output.glyphs[0][[glyph is not None for glyph in glyphs]])
                else:
                    means[name] += output.faces[task.split].values()
        columns.append([np.nanmean(values) for values in means.values()])
    rows = [
        [name, *(f"{value:.3f}" if value < 10 else f"{value:.1f}" for value in values)]
        for name, *values in zip(names, *columns, strict=True)
    ]
    print_table(["Change", *(runner.entry.label for runner in runners)], rows)


def count_glyph_errors(glyph, real):
    return count_errors(*map(Skeleton.extract, to_tensor(np.array([glyph, real]))[:, 0].numpy()))


def print_stroke_errors(cases, rng):
    counts, increases, face_counts = {}, {name: [] for name in STROKE_FAULTS}, {}
    for task, truth, variants in cases:
        for name, glyphs in variants.items():
            pairs = [pair for pair in zip(glyphs, truth, strict=True) if pair[0] is not None]
            counts.setdefault(name, []).extend(count_glyph_errors(*pair) for pair in pairs)
        for content, real in zip(variants[ANOTHER_FONT], truth, strict=True):
            baseline = sum(count_glyph_errors(content, real))
            face_counts.setdefault(task.face, []).append(baseline)
            for name, fault in STROKE_FAULTS.items():
                if (glyph := fault(content, rng)) is not None:
                    increases[name].append(sum(count_glyph_errors(glyph, real)) - baseline)
    rows = [
        [
            name,
            str(len(values)),
            f"{np.any(values, 1).mean():.0%}",
            *(f"{mean:.2f}" for mean in np.mean(values, 0)),
            f"{np.mean(increases[name]):+.2f}" if name in increases else "",
        ]
        for name, values in counts.items()
    ]
    print_table(["Change", "Glyphs", "Flagged", "Missing", "Broken", "Spurious", "In another font"], rows)
    print_table(["Face", ANOTHER_FONT], [[face, f"{np.mean(v):.1f}"] for face, v in face_counts.items()])


@torch.no_grad()
def main():
    settings = compose_config(Settings, DEFAULTS | parse_overrides(sys.argv[1:]))
    benchmark = open_benchmark(settings).with_references(settings.references)
    device, rng = Hardware.select().device, np.random.default_rng(0)
    cases = []
    for task in get_scored_tasks(benchmark, settings):
        if task.split == "UFSC":
            truth = benchmark.read_truth(task)
            cases.append((task, truth, build_variants(truth, benchmark.content.read(task.characters), rng)))
    print_stroke_errors(cases, rng)
    references = {task.face: load_references(benchmark, task.face) for task, _, _ in cases}
    runners = [
        MetricRunner.load(entry, settings.metric[entry.name], benchmark.protocol.size, device)
        for entry in select_metrics(settings)
    ]
    for runner in runners:
        runner.metric.prepare(references)
    print_metric_responses(runners, cases)


if __name__ == "__main__":
    main()
