"""The model card of exported weights. Every figure in it comes from the run."""

from collections.abc import Iterator
from pathlib import Path

from fontbench import __version__
from fontbench.files import compute_file_digest
from fontbench.plugins.registry import get_registry
from fontbench.results.result import Result, TrainingInfo, read_result
from fontbench.runs.contamination import TRAINING_DATA, TrainingHistory, TrainingSet
from fontbench.runs.loading import StoredRun


def format_model_card(
    run: StoredRun, history: TrainingHistory, training: TrainingInfo, parameter_count: int, weights_path: Path
) -> str:
    directory, settings, benchmark = run
    protocol, faces = benchmark.protocol, benchmark.store.catalogue.faces
    options = [
        *(f"model={settings.model_name}", f"preset={settings.preset}", f"data={settings.data_name}"),
        *(f"recipe={settings.recipe.name}", f"seed={settings.seed}"),
        *(change for change in settings.changes if not change.startswith("code=")),
        *[f"init={settings.init_label}"] * bool(settings.init_label),
    ]
    licences = {face.licence or "not recorded" for face in faces if face.role in ("content", "train")}
    rows = {
        "Method": get_registry().generators[settings.model_name].summary,
        "Use": "Research on few-shot font generation, and imitating a font with its owner's consent",
        "Weights": f"{parameter_count:,} parameters in float16, {weights_path.stat().st_size / 1e6:.1f} MB; "
        f"SHA-256 `{compute_file_digest(weights_path)}`",
        "Options": f"`{' '.join(options)}`; all are in `config.yaml`",
        "Revisions": f"model {settings.model_revision}, recipe {settings.recipe.revision}; "
        f"exported by fontbench {__version__}",
        "Training": f"{training.images:,} images, on {training.hardware}",
        "Training data": "; then ".join(map(_describe_training_set, history.sets))
        + f". `{TRAINING_DATA}` lists them",
        "Licences of the faces": ", ".join(sorted(licences)),
        "Held out": f"the validation and test faces and the {len(protocol.unseen):,} unseen characters "
        f"of {benchmark.store.catalogue.name}",
        "Loss networks": ", ".join(training.loss_networks) or "none",
        "Limits": f"Trained at {protocol.size} px on one script. Its glyphs can have missing "
        "or broken strokes, more so in styles unlike the training faces. "
        "A metric on a loss network's features favours it",
    }
    lines = [f"# Model card: {settings.model_name}", "", "| | |", "|---|---|"]
    lines += [f"| {name} | {text.replace('|', r'\|')} |" for name, text in rows.items()]
    if result := read_result(directory):
        lines += _format_scores(result)
    return "\n".join(lines) + "\n"


def _describe_training_set(training_set: TrainingSet) -> str:
    if not training_set.faces:
        return "unknown data"
    return (
        f"{training_set.data} at {training_set.size} px: the content face, {len(training_set.faces) - 1} "
        f"training faces and {len(training_set.characters):,} characters"
    )


def _format_scores(result: Result) -> Iterator[str]:
    protocol, splits = result.protocol, result.protocol.pairs
    yield from ("", "## Scores", "")
    yield f"Means over the {protocol.faces} faces of protocol {protocol.id}, before rounding to float16."
    yield from ("", f"| Metric | {' | '.join(splits)} |", "|---" * (1 + len(splits)) + "|")
    for metric in result.metrics.values():
        means = (f"{metric.splits[split].mean:.3f}" if split in metric.splits else "" for split in splits)
        yield f"| {metric.label} {'↑' if metric.higher_is_better else '↓'} | {' | '.join(means)} |"
