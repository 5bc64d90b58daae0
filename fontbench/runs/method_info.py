"""Describes the method behind a result: its variant, its cost and what it was given."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fontbench.config.generation import list_generation_changes
from fontbench.inference.factory import GeneratorFactory
from fontbench.inference.weights import count_parameters
from fontbench.methods import Generator
from fontbench.results.result import MethodInfo, TrainingInfo
from fontbench.runs.contamination import read_training_sets, select_outside_sets


def describe_method(
    factory: GeneratorFactory,
    run_directory: Path,
    generator: Generator[Any],
    training: TrainingInfo | None,
    changes: Sequence[str],
    glyphs_per_second: float,
) -> MethodInfo:
    entry, settings, reference_count = factory.entry, factory.settings, factory.benchmark.protocol.references
    outside_sets = select_outside_sets(read_training_sets(run_directory), factory.benchmark)
    return MethodInfo(
        model=entry.name,
        kind="control" if entry.control else "method",
        preset="" if entry.control else settings.preset,
        recipe=settings.recipe.name if training else "",
        changes=tuple(changes),
        generation=() if entry.control else tuple(list_generation_changes(settings)),
        init="" if entry.control else settings.init_label,
        model_revision=entry.revision if entry.control else settings.model_revision,
        recipe_revision=settings.recipe.revision if training else 1,
        remark=entry.remark,
        seed=0 if entry.control else settings.seed,
        shots=reference_count if generator.shots is None else min(generator.shots, reference_count),
        test_time_tuning=factory.has_test_time_tuning,
        reads_training_faces=entry.reads_training_faces,
        outside_data=", ".join(dict.fromkeys(item.data for item in outside_sets)),
        parameters=count_parameters(generator),
        training=training,
        glyphs_per_second=round(glyphs_per_second, 1),
    )
