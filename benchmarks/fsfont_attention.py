"""How much of FSFont's attention falls on the matching component, against chance.

python benchmarks/fsfont_attention.py RUN [RUN ...]

It uses the validation faces and the scored seen characters that split in two, left-right or top-bottom. A
component is taken to fill its half of the glyph. Queries from that half should attend to the same half of the
references that have the component there. Chance is the fraction of all keys in that region. Position alone
could beat it, so the second figure counts only attention within that half, against the matching fraction.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.generation import adapt_generator, load_references
from fontbench.runs.loading import load_run

AXES = {"d": 0, "a": 1}  # the layout codes of top-bottom and left-right


def measure_character(lookup, character, table):
    split, side = table.get(character), len(lookup.attention)
    if split is None or split.layout not in AXES:
        return
    others = [table.get(reference) for reference in lookup.references]
    for index, part in enumerate(split.parts):
        matches = torch.tensor(
            [bool(o) and o.layout == split.layout and o.parts[index] == part for o in others]
        )
        if matches.any() and not matches.all():
            half = (
                torch.meshgrid(*[torch.arange(side)] * 2, indexing="ij")[AXES[split.layout]] * 2 // side
                == index
            )
            by_reference = lookup.attention.cpu()[half].mean(0)[:, half].sum(1)
            matched, chance = by_reference[matches].sum(), matches.float().mean()
            yield matched, chance / 2, matched / by_reference.sum(), chance


@torch.no_grad()
def measure_run(path):
    run = load_run(Path(path), {})
    factory = GeneratorFactory.from_settings(run.settings, run.benchmark)
    generator, _ = factory.load_generator(run.directory)
    rows = []
    for task in run.benchmark.get_tasks("validation"):
        if task.split == "UFSC":
            references = load_references(run.benchmark, task.face, factory.hardware.device)
            state = adapt_generator(generator, references, factory.hardware)
            for character in task.characters:
                with factory.hardware.autocast():
                    lookup = generator.lookup(state, character)
                rows += measure_character(lookup, character, generator.context.trees.table)
    means = np.mean(rows, 0)
    print(
        f"{run.directory.name}: {len(rows)} components; on the match {means[0]:.3f} (chance {means[1]:.3f}); "
        f"within its half {means[2]:.3f} (chance {means[3]:.3f})"
    )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure_run(argument)
