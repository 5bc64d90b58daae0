"""The library's entry points: train and score a run, and score a stored run again."""

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from fontbench.config.generation import list_generation_changes
from fontbench.config.schema import Settings
from fontbench.errors import UserError
from fontbench.files import write_record
from fontbench.plugins.registry import get_registry
from fontbench.protocol.benchmark import Benchmark
from fontbench.results.result import SAMPLE_GRID, WEIGHTS, Result
from fontbench.runs.config_file import write_config
from fontbench.runs.contamination import (
    TRAINING_DATA,
    TrainingHistory,
    TrainingSet,
    check_uncontaminated,
    describe_training_set,
    read_training_sets,
)
from fontbench.runs.data import open_benchmark
from fontbench.runs.directory import (
    PROTOCOL,
    get_evaluation_directory,
    get_weights_name,
    is_exported,
    lock_run_directory,
)
from fontbench.runs.evaluation import EvaluationPipeline
from fontbench.runs.identity import add_code_label, find_code_mismatch, format_run_name
from fontbench.runs.initialisation import list_inherited_training_sets
from fontbench.runs.loading import load_run
from fontbench.runtime import distributed

log = logging.getLogger(__name__)
type Results = dict[Path, Result]


def run(settings: Settings) -> Results:
    """Trains and scores, skipping what is done. Returns the controls' results too, on the main process."""
    return distributed.launch_ranks(settings.trainer.devices, partial(_run_on_rank, add_code_label(settings)))


def _run_on_rank(settings: Settings) -> Results:
    entry, benchmark = get_registry().generators[settings.model_name], open_benchmark(settings)
    evaluation = EvaluationPipeline(settings, benchmark)
    if entry.control:
        if settings.init:
            raise UserError(f"init= needs a trainable model, which {entry.name} is not")
        return _keep_on_main(evaluation.evaluate({}))

    run_directory = settings.results / format_run_name(settings, benchmark.protocol)
    has_weights = partial(distributed.run_on_main_and_broadcast, (run_directory / WEIGHTS).is_file)
    inherited_sets, factory = list_inherited_training_sets(settings), None
    if evaluation.metric_versions:
        check_uncontaminated(f"init={settings.init_label}", inherited_sets, benchmark, evaluation.tasks)
    if not has_weights():
        from fontbench.inference.factory import GeneratorFactory
        from fontbench.runs.training import build_initial_generator

        # An invalid config or a missing download fails here, before a directory is created.
        factory = GeneratorFactory(entry, settings, benchmark, evaluation.hardware)
        build_initial_generator(factory)
        evaluation.load_metric_runners(evaluation.metric_versions)
    with distributed.enter_on_main(lock_run_directory(run_directory)):
        log.info("Run directory: %s", run_directory)
        distributed.run_on_main_and_broadcast(
            partial(_write_metadata, run_directory, settings, benchmark, inherited_sets)
        )
        if factory is not None and factory.trainable and not has_weights():
            from fontbench.runs.training import train_run

            train_run(factory, run_directory, evaluation.load_metric_runners(evaluation.metric_versions))
        if not evaluation.metric_versions:
            log.info("Not scored. To score it: fontbench evaluate run=%s", run_directory)
            return {}
        return _score_run(evaluation, run_directory, run_directory, None, regenerate=False)


def _write_metadata(
    run_directory: Path, settings: Settings, benchmark: Benchmark, inherited_sets: list[TrainingSet]
) -> None:
    write_config(run_directory, settings)
    write_record(run_directory / PROTOCOL, benchmark.protocol)
    history = TrainingHistory(sets=[*inherited_sets, describe_training_set(benchmark)])
    write_record(run_directory / TRAINING_DATA, history)


def evaluate_run(path: str | Path, values: Mapping[str, str]) -> Results:
    """Generates and scores again. If the source changed after training, the result is stored apart."""
    device_count = load_run(path, values).settings.trainer.devices
    return distributed.launch_ranks(device_count, partial(_evaluate_on_rank, path, values))


def _evaluate_on_rank(path: str | Path, values: Mapping[str, str]) -> Results:
    run_directory, settings, benchmark = load_run(path, values)
    evaluation = EvaluationPipeline(settings, benchmark)
    if not evaluation.metric_versions:
        raise UserError("metrics=none leaves nothing to evaluate")
    name, training_sets = get_weights_name(run_directory), read_training_sets(run_directory)
    check_uncontaminated(name, training_sets, benchmark, evaluation.tasks)
    output_directory = run_directory
    if is_exported(run_directory):
        output_directory = get_evaluation_directory(settings, run_directory, benchmark.protocol)
        if not training_sets:
            raise UserError(f"{run_directory} lacks {TRAINING_DATA}; export the weights again")
        if (size := training_sets[-1].size) != benchmark.protocol.size:
            log.warning(
                "%s was trained at %d px, and is scored at %d px", name, size, benchmark.protocol.size
            )
    with distributed.enter_on_main(lock_run_directory(output_directory)):
        if code := find_code_mismatch(settings):
            log.info("The source has changed since this run was trained, so this result gets its own row.")
        return _score_run(evaluation, run_directory, output_directory, code, regenerate=True)


def _score_run(
    evaluation: EvaluationPipeline,
    run_directory: Path,
    output_directory: Path,
    code: str | None,
    *,
    regenerate: bool,
) -> Results:
    settings = evaluation.settings
    entry, generation_changes = (
        get_registry().generators[settings.model_name],
        list_generation_changes(settings),
    )
    changes = [*settings.changes, *([f"evaluated_with={code}"] if code else [])]
    result_directory = evaluation.get_result_directory(output_directory, code, generation_changes)
    writer = partial(evaluation.write_predictions, entry, run_directory, changes)
    results = evaluation.evaluate({result_directory: writer}, regenerate=regenerate)
    log.info("Sample sheet: %s", result_directory / SAMPLE_GRID)
    return _keep_on_main(results)


def _keep_on_main(results: Results) -> Results:
    """Under torchrun every rank returns to the caller, and only one may report."""
    return results if distributed.is_main_process() else {}
