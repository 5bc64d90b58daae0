"""CPU milliseconds per glyph of each metric, on one thread, for one method and the ground truth.

python benchmarks/scoring_speed.py [key=value ...], with the options of `fontbench run` that select data and
metrics. A glyph counts once for the method and once for the ground truth.
"""

import sys
import time

import torch

from fontbench.config.checks import select_metrics
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.inference.generation import load_references
from fontbench.runs.data import get_scored_tasks, open_benchmark
from fontbench.runtime.device import Hardware
from fontbench.scoring.evaluator import MetricRunner, MetricScores

DEFAULTS = {"faces": "validation", "metrics": "all", "scored": 32, "references": 2}


@torch.no_grad()
def main():
    settings = compose_config(Settings, DEFAULTS | parse_overrides(sys.argv[1:]))
    benchmark = open_benchmark(settings).with_references(settings.references)
    device, tasks = Hardware.select("cpu").device, get_scored_tasks(benchmark, settings)
    torch.set_num_threads(1)
    references = {task.face: load_references(benchmark, task.face) for task in tasks[:4]}
    task = tasks[0]
    truth, predictions = benchmark.read_truth(task), [benchmark.content.read(task.characters)]
    print("| Metric | CPU ms per glyph |\n|---|---|")
    for entry in select_metrics(settings):
        runner = MetricRunner.load(entry, settings.metric[entry.name], benchmark.protocol.size, device)
        runner.metric.prepare(references)
        started = time.process_time()
        runner.score_task(task, truth, predictions, [MetricScores()])
        print(f"| {entry.label} | {1000 * (time.process_time() - started) / (2 * len(truth)):.1f} |")


if __name__ == "__main__":
    main()
