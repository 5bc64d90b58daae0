"""A store under a protocol. Trainers and generators never get this object, only restricted views."""

from copy import copy
from dataclasses import dataclass

from fontbench.errors import UserError
from fontbench.glyphs.store import FaceGlyphs, GlyphStore, Pixels, Role
from fontbench.protocol.components import ComponentTrees
from fontbench.protocol.definition import SPLITS, Split, define_protocol, split_characters


@dataclass(frozen=True)
class Task:
    """The characters to generate in one face, on one split."""

    face: str
    split: Split
    characters: str


class Benchmark:
    def __init__(self, store: GlyphStore, scored_per_split: int | None) -> None:
        self.store = store
        self.trees = ComponentTrees(store.catalogue.decompositions, split_characters(store)[0])
        self.protocol = define_protocol(store, self.trees, scored_per_split)
        (self.content,) = store.get_faces("content")

    def with_references(self, count: int | None) -> Benchmark:
        limited = copy(self)
        limited.protocol = self.protocol.with_references(count)
        return limited

    def get_training_faces(self) -> list[FaceGlyphs]:
        """All that training may read: training faces, seen characters."""
        seen = set(self.protocol.seen)
        faces = (face.restrict_to(seen) for face in self.store.get_faces("train"))
        return [face for face in faces if face.characters]

    def read_references(self, face: str) -> tuple[str, Pixels]:
        """All that a generator may know of a target face: the first references that the face has."""
        glyphs = self.store.faces[face]
        characters = glyphs.filter_available(self.protocol.reference_set)[: self.protocol.references]
        if not characters:
            raise UserError(f"face {face} has none of the reference characters; remove it from the data set")
        return characters, glyphs.read(characters)

    def get_tasks(self, role: Role) -> list[Task]:
        return [
            Task(face.name, split, characters)
            for face in self.store.get_faces(role)
            for split in SPLITS
            if (characters := face.filter_available(self.protocol.scored[split]))
        ]

    def read_truth(self, task: Task) -> Pixels:
        return self.store.faces[task.face].read(task.characters)
