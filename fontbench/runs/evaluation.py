"""Plans, generates, scores and writes the results of a method and of the controls."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from fontbench.config.checks import select_metrics
from fontbench.config.schema import Settings
from fontbench.files import lock_directory
from fontbench.plugins import GeneratorEntry
from fontbench.plugins.registry import get_registry
from fontbench.plugins.revisions import compute_code_digest
from fontbench.protocol.benchmark import Benchmark
from fontbench.results.glyph_archive import GLYPHS
from fontbench.results.ground_truth import ARCHIVE, INDEX, write_ground_truth
from fontbench.results.result import MethodInfo, MetricVersion, Result
from fontbench.runs.data import get_scored_tasks
from fontbench.runs.directory import CONTROLS, get_control_directory, get_result_directory
from fontbench.runs.identity import compute_code_labels
from fontbench.runs.planning import ScoringPlan, plan_scoring, read_cached_result
from fontbench.runtime import distributed

if TYPE_CHECKING:
    from fontbench.runtime.device import Hardware
    from fontbench.scoring.evaluator import MetricRunner

# Writes a glyph archive to the path, and describes the method that generated it.
type PredictionWriter = Callable[[Path], MethodInfo]


class EvaluationPipeline:
    """Torch is imported only once there is work to do, so that a finished result is shown immediately."""

    def __init__(self, settings: Settings, benchmark: Benchmark) -> None:
        self.settings = settings
        self.benchmark = benchmark.with_references(settings.references)
        self.tasks = get_scored_tasks(self.benchmark, settings)
        # Source is hashed now, with its import: it may be edited while the run trains.
        self.metric_versions = {
            entry.name: MetricVersion(
                entry.revision, compute_code_digest(entry), repr(settings.metric[entry.name])
            )
            for entry in select_metrics(settings)
        }

        def get_directory(name: str) -> Path:
            return self.get_result_directory(
                get_control_directory(settings.results, name, benchmark.protocol)
            )

        generators = get_registry().generators
        self._controls = {get_directory(name): entry for name, entry in generators.items() if entry.control}
        self._ground_truth_directory = get_directory("real")
        self._metric_runners: dict[str, MetricRunner] = {}

    def get_result_directory(
        self, run_directory: Path, code: str | None = None, generation_changes: Sequence[str] = ()
    ) -> Path:
        faces, protocol = self.settings.faces, self.benchmark.protocol
        return get_result_directory(run_directory, faces, protocol, code, generation_changes)

    @cached_property
    def hardware(self) -> Hardware:
        from fontbench.runtime.device import Hardware

        return Hardware.select(self.settings.trainer.device, self.settings.trainer.precision)

    def load_metric_runners(self, names: Iterable[str]) -> list[MetricRunner]:
        from fontbench.scoring.evaluator import MetricRunner

        for name in (names := list(names)):
            if name not in self._metric_runners:
                entry, config = get_registry().metrics[name], self.settings.metric[name]
                size, device = self.benchmark.protocol.size, self.hardware.device
                self._metric_runners[name] = MetricRunner.load(entry, config, size, device)
        return [self._metric_runners[name] for name in names]

    def write_predictions(
        self, entry: GeneratorEntry, run_directory: Path, changes: Sequence[str], archive_path: Path
    ) -> MethodInfo:
        from fontbench.inference.factory import GeneratorFactory
        from fontbench.runs.predictions import write_predictions

        factory = GeneratorFactory(entry, self.settings, self.benchmark, self.hardware)
        return write_predictions(factory, archive_path, run_directory, self.tasks, changes)

    def evaluate(
        self, writers: Mapping[Path, PredictionWriter], *, regenerate: bool = False
    ) -> dict[Path, Result]:
        """The results in the directories of `writers` and of the controls, computed where they are missing.

        `regenerate` ignores the cached results of `writers`.
        """
        plan = partial(self._plan, list(writers), regenerate)
        with ExitStack() as locks:
            plans, has_ground_truth = distributed.run_on_main_and_broadcast(
                lambda: (plan(), self._has_ground_truth())
            )
            if not has_ground_truth or any(plans[directory].metric_names for directory in self._controls):
                lock = lock_directory(self.settings.results / CONTROLS, wait=True)
                locks.enter_context(distributed.enter_on_main(lock))
                distributed.run_on_main_and_broadcast(self._write_ground_truth)
                plans = distributed.run_on_main_and_broadcast(
                    plan
                )  # the lock's last holder may have scored them
            results = {
                directory: item.cached_result for directory, item in plans.items() if item.cached_result
            }
            if pending := {directory: item for directory, item in plans.items() if item.metric_names}:
                results |= self._execute(pending, writers)
        return results

    def _plan(self, directories: Iterable[Path], regenerate: bool) -> dict[Path, ScoringPlan]:
        cached_results = {}
        for directory in directories:
            result = read_cached_result(directory)  # also refuses to replace a newer format
            cached_results[directory] = None if regenerate else result
        for directory, entry in self._controls.items():
            result = read_cached_result(directory)
            cached_results[directory] = result if result and _has_installed_code(result, entry) else None
        return {path: plan_scoring(result, self.metric_versions) for path, result in cached_results.items()}

    def _has_ground_truth(self) -> bool:
        return all((self._ground_truth_directory / name).is_file() for name in (INDEX, ARCHIVE))

    def _write_ground_truth(self) -> None:
        if not self._has_ground_truth():
            write_ground_truth(self._ground_truth_directory, self.benchmark, self.tasks, self.settings.faces)

    def _execute(
        self, plans: Mapping[Path, ScoringPlan], writers: Mapping[Path, PredictionWriter]
    ) -> dict[Path, Result]:
        from fontbench.runs.recording import ResultWriter
        from fontbench.scoring.evaluator import score_archives

        runners = {path / GLYPHS: self.load_metric_runners(plan.metric_names) for path, plan in plans.items()}
        method_infos = {
            directory: plan.cached_result.method_info
            if plan.cached_result
            else self._generate(directory, writers)
            for directory, plan in plans.items()
        }
        scores = score_archives(self.benchmark, self.tasks, runners)
        writer = ResultWriter(self.benchmark, self.tasks, self.settings.faces, self.metric_versions)
        return distributed.run_on_main_and_broadcast(
            lambda: {
                path: writer.write(path, method_infos[path], runners[path / GLYPHS], scores[path / GLYPHS])
                for path in plans
            }
        )

    def _generate(self, directory: Path, writers: Mapping[Path, PredictionWriter]) -> MethodInfo:
        if entry := self._controls.get(directory):
            method_info = self.write_predictions(
                entry, directory, compute_code_labels(entry), directory / GLYPHS
            )
        else:
            method_info = writers[directory](directory / GLYPHS)
        # A barrier: every rank reads the archive next.
        return distributed.run_on_main_and_broadcast(lambda: method_info)


def _has_installed_code(result: Result, entry: GeneratorEntry) -> bool:
    method_info = result.method_info
    return (method_info.model_revision, list(method_info.changes)) == (
        entry.revision,
        compute_code_labels(entry),
    )
