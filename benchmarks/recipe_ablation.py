"""The short recipe with one choice undone at a time, on the validation faces and seen characters.

python benchmarks/recipe_ablation.py [ROW ...] [key=value ...]

ROW numbers select rows, so that several processes can share the work. Finished runs are not repeated.
"""

import sys

from fontbench.config.compose import compose_config
from fontbench.config.overrides import parse_overrides
from fontbench.config.schema import Settings
from fontbench.runs.pipeline import run

SHARED = "model=fsfont faces=validation metrics=l1,lpips scored=30 trainer.images=3200 trainer.previews=0"
PLAIN_RECIPE = "recipe.optimiser=adam recipe.perceptual_fraction=1"
PUBLISHED_NETWORK = "model.norm=instance model.positional_encoding=false model.small_init=false"
OTHER_METHODS = ("model=funit", "model=lffont", "model=redraw model.tuning_steps=0")
ROWS = [
    "",
    "seed=1",
    "recipe.optimiser=adam",
    "recipe.perceptual_fraction=1",
    "recipe.adversarial=0",
    "model.norm=instance",
    "model.positional_encoding=false",
    "model.small_init=false",
    "model.reference_sets=1",
    "model.sam=false",
    f"{PLAIN_RECIPE} {PUBLISHED_NETWORK} model.reference_sets=1",
    *(f"{method} {options}" for method in OTHER_METHODS for options in ("", PLAIN_RECIPE)),
]


def main(*arguments):
    overrides = [argument for argument in arguments if "=" in argument]
    for index in [int(argument) for argument in arguments if "=" not in argument] or range(len(ROWS)):
        options = parse_overrides([*SHARED.split(), *ROWS[index].split(), *overrides])
        for result in run(compose_config(Settings, options)).values():
            if training := result.method_info.training:
                scores = " | ".join(f"{metric.splits['UFSC'].mean:.3f}" for metric in result.metrics.values())
                print(f"| {index} | {ROWS[index]} | {scores} | {training.seconds:.0f} s |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
