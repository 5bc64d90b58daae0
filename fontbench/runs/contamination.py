"""`training_data.json`: what a run's weights were trained on, and the protocols that this rules out."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from fontbench.errors import UserError, format_truncated_list
from fontbench.files import Record, read_record
from fontbench.glyphs.fingerprint import estimate_similarity, hash_glyph
from fontbench.glyphs.store import Face, FaceGlyphs
from fontbench.protocol.benchmark import Benchmark, Task
from fontbench.protocol.definition import sort_by_hash

TRAINING_DATA = "training_data.json"
PROBE_COUNT, PROBE_CANDIDATE_COUNT = 12, 60  # frequent characters, which another data set will have too
# Finds a training face under another name. Two lineages of open_v2 reach 0.91, and a resized face about 0.98.
SAME_DESIGN_SIMILARITY = 0.93


class TrainedFace(msgspec.Struct, frozen=True):
    name: str
    lineage: str
    digest: str  # empty if it was not recorded; the name then identifies the face
    fingerprint: dict[str, bytes]


class TrainingSet(msgspec.Struct, kw_only=True, frozen=True):
    data: str
    size: int = 0
    characters: str = ""
    faces: list[TrainedFace] = []  # the content face too; empty if they are unknown


class TrainingHistory(Record, kw_only=True, frozen=True):
    sets: list[TrainingSet]  # those of `init`, then the run's own


UNKNOWN_TRAINING_SET = TrainingSet(data="unknown")


def describe_training_set(benchmark: Benchmark) -> TrainingSet:
    protocol, store = benchmark.protocol, benchmark.store
    probes = "".join(sort_by_hash(protocol.seen[:PROBE_CANDIDATE_COUNT], "probes")[:PROBE_COUNT])
    faces = [
        TrainedFace(
            face.name, face.lineage or face.name, face.digest, _fingerprint(store.faces[face.name], probes)
        )
        for face in _list_trainable_faces(benchmark)
    ]
    return TrainingSet(data=store.catalogue.name, size=protocol.size, characters=protocol.seen, faces=faces)


def read_training_sets(directory: Path) -> list[TrainingSet]:
    """Empty for a run from before the file existed, which has only its own protocol's data."""
    path = directory / TRAINING_DATA
    return read_record(path, TrainingHistory).sets if path.is_file() else []


def select_outside_sets(training_sets: Sequence[TrainingSet], benchmark: Benchmark) -> list[TrainingSet]:
    """Those with a face or a character that training under the benchmark's protocol could not have read."""
    face_ids = {text for face in _list_trainable_faces(benchmark) for text in (face.digest, face.name)}
    seen = set(benchmark.protocol.seen)

    def is_inside(item: TrainingSet) -> bool:
        has_same_faces = all((face.digest or face.name) in face_ids for face in item.faces)
        return bool(item.faces) and has_same_faces and seen.issuperset(item.characters)

    return [item for item in training_sets if not is_inside(item)]


def check_uncontaminated(
    name: str, training_sets: Sequence[TrainingSet], benchmark: Benchmark, tasks: Sequence[Task]
) -> None:
    """Refuses to score the weights `name` on a lineage, or an unseen character, that they were trained on."""
    scored_names, data = {task.face for task in tasks}, benchmark.store.catalogue.name
    scored_faces = [face for face in benchmark.store.catalogue.faces if face.name in scored_names]
    for training_set in select_outside_sets(training_sets, benchmark):
        prefix = f"{name} was trained on data={training_set.data}, which has"
        if faces := [
            face.name if match == face.name else f"{face.name} (as {match})"
            for face in scored_faces
            if (match := _find_same_design(face, benchmark.store.faces[face.name], training_set))
        ]:
            raise UserError(
                f"{prefix} the lineages of these scored faces of data={data}: "
                f"{format_truncated_list(faces, 4)}; score it on other faces"
            )
        if characters := [c for c in benchmark.protocol.scored["UFUC"] if c in training_set.characters]:
            raise UserError(
                f"{prefix} these unseen characters of data={data}: {format_truncated_list(characters)}; "
                "score it on other data, or name characters that it was not trained on with data.unseen="
            )


def _list_trainable_faces(benchmark: Benchmark) -> list[Face]:
    return [face for face in benchmark.store.catalogue.faces if face.role in ("content", "train")]


def _fingerprint(glyphs: FaceGlyphs, probes: str) -> dict[str, bytes]:
    return {character: hash_glyph(glyphs.read(character)[0]) for character in glyphs.filter_available(probes)}


def _find_same_design(face: Face, glyphs: FaceGlyphs, training_set: TrainingSet) -> str | None:
    fingerprint = _fingerprint(glyphs, "".join({c for item in training_set.faces for c in item.fingerprint}))
    matches = (
        trained.name
        for trained in training_set.faces
        if face.digest == trained.digest
        or {face.name, face.lineage} & {trained.name, trained.lineage}
        or estimate_similarity(fingerprint, trained.fingerprint) >= SAME_DESIGN_SIMILARITY
    )
    return next(matches, None)
