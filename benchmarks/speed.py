"""Each method at its published size against a plain baseline, in the same run.

python benchmarks/speed.py [MODEL ...] [key=value ...]

FSFont's baseline is plain_fsfont.py. Any other's is its own code in eager float32, which encodes the
references again for each batch. Ours is what `fontbench bench preset=paper` times, at the baseline's batch.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from fontbench.commands.bench import BenchConfig, measure
from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.diagnostics.throughput import build_resized_store, time_training
from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.generation import generate_tasks
from fontbench.plugins import DataConfig
from fontbench.plugins.registry import get_registry
from fontbench.protocol.benchmark import Benchmark, Task
from fontbench.runtime.device import Hardware, get_inference_batch_size
from fontbench_leaderboard.reference.reproduce import MODELS

ON_CPU = {"trainer.batch": 8, "steps": 2}
ON_GPU = {"steps": 100, "glyphs": 20_000}


def time_eager_float32(options):
    config = compose_config(BenchConfig, options | {"trainer.precision": "float32", "trainer.compile": False})
    hardware, throughputs = Hardware.select(config.trainer.device, "float32"), {}
    with TemporaryDirectory() as directory:
        store = build_resized_store(
            get_registry().datasets["starter"].load()(DataConfig()), 128, Path(directory)
        )
        benchmark = Benchmark(store, None).with_references(config.references)
        factory = GeneratorFactory(get_registry().generators[config.model_name], config, benchmark, hardware)
        if config.only != "train":
            generator, task = factory.build_for_inference(), factory.benchmark.get_tasks("test")[0]
            batch = Task(
                task.face, task.split, task.characters[: get_inference_batch_size(hardware.device, 128)]
            )
            started = time.perf_counter()
            list(generate_tasks(generator, factory.benchmark, [batch], hardware))
            throughputs["generate_glyphs_per_s"] = len(batch.characters) / (time.perf_counter() - started)
        if config.only != "generate":
            throughputs |= time_training(factory, config.steps)
    return throughputs


def main(*arguments):
    models = [name for name in arguments if "=" not in name]
    shared = {"preset": "paper"} | (ON_GPU if torch.cuda.is_available() else ON_CPU)
    shared |= parse_overrides(argument for argument in arguments if "=" in argument)
    for model in models or MODELS:
        options = shared | {"model": model}
        if model == "fsfont":
            yardstick = Path(__file__).with_name("plain_fsfont.py")
            plain = json.loads(subprocess.check_output([sys.executable, yardstick]))
        else:
            plain = time_eager_float32(options)
        hardware = Hardware.select()
        has_two_precisions = model == "fsfont" and hardware.bfloat16 and hardware.device.type == "cpu"
        for precision in ("auto", "float32") if has_two_precisions else ("auto",):
            ours = measure(compose_config(BenchConfig, options | {"trainer.precision": precision}))
            for key in ("generate_glyphs_per_s", "train_images_per_s"):
                if ours[key]:
                    ours |= {
                        f"plain_{key}": round(plain[key], 2),
                        f"{key.partition('_')[0]}_ratio": round(ours[key] / plain[key], 1),
                    }
            print(json.dumps(ours), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
