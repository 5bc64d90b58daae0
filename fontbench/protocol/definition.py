"""The protocol: everything that must be equal for two scores to be comparable, and its id."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from fontbench.errors import UserError, format_truncated_list
from fontbench.files import Record, compute_digest
from fontbench.glyphs.store import GlyphStore, Role
from fontbench.protocol.components import ComponentTrees
from fontbench.protocol.reference_set import select_references

type Split = Literal["UFSC", "UFUC"]
SPLITS: tuple[Split, ...] = ("UFSC", "UFUC")

VERSION = 1  # raise it whenever the same fonts would get other scores: rendering, selection, pairs
REFERENCE_CAPACITY = 100


class Protocol(Record, kw_only=True, frozen=True):
    version: int = VERSION
    size: int
    faces: dict[str, tuple[Role, str]]  # name -> role and digest
    seen: str
    unseen: str
    reference_set: str
    references: int  # how many of the set a generator is given
    scored: dict[Split, str]
    structure: str  # a digest of the decompositions and of any prescribed mapping

    @property
    def id(self) -> str:
        values = (getattr(self, name) for name in self.__struct_fields__ if name != "format")
        return compute_digest(*values)[:12]

    def with_references(self, count: int | None) -> Protocol:
        available = len(self.reference_set)
        if count is not None and not 1 <= count <= available:
            raise UserError(f"references={count} is out of range; this data set offers 1 to {available}")
        return msgspec.structs.replace(self, references=count or available)

    def describe_differences(self, other: Protocol) -> str:
        """The faces, or else the fields, in which `other` differs."""
        faces = [name for name in self.faces | other.faces if self.faces.get(name) != other.faces.get(name)]
        fields = [name for name in self.__struct_fields__ if getattr(self, name) != getattr(other, name)]
        return f"faces {format_truncated_list(faces)}" if faces else format_truncated_list(fields)


def sort_by_hash(items: Iterable[str], salt: str) -> list[str]:
    """A pseudo-random order that depends on no RNG and on no other item. Changing `salt` changes splits."""
    return sorted(items, key=lambda item: compute_digest(salt, item))


def define_protocol(store: GlyphStore, trees: ComponentTrees, scored_per_split: int | None) -> Protocol:
    catalogue = store.catalogue
    seen, unseen = split_characters(store)
    test_faces = store.get_faces("test")
    if catalogue.mapping:
        mapped_references = set("".join(catalogue.mapping.values()))
        reference_set = "".join(
            character for character in catalogue.characters if character in mapped_references
        )
    else:
        capacity = min(REFERENCE_CAPACITY, len(seen) // 2)
        in_all_test_faces = seen
        for face in test_faces:
            in_all_test_faces = face.filter_available(in_all_test_faces)
        reference_set = select_references(
            in_all_test_faces if len(in_all_test_faces) >= capacity else seen, trees, capacity
        )

    scorable = set().union(*(face.characters for face in test_faces)) - set(reference_set)
    scored = {
        split: "".join(sort_by_hash(scorable.intersection(characters), "scored")[:scored_per_split])
        for split, characters in zip(SPLITS, (seen, unseen), strict=True)
    }
    if not reference_set or not all(scored.values()):
        raise UserError(
            f"{len(seen)} seen and {len(unseen)} unseen characters leave the test faces no references "
            "or nothing to score; supply more characters"
        )
    return Protocol(
        size=catalogue.size,
        faces={face.name: (face.role, face.digest) for face in catalogue.faces},
        seen=seen,
        unseen=unseen,
        reference_set=reference_set,
        references=len(reference_set),
        scored=scored,
        structure=compute_digest(catalogue.decompositions, catalogue.mapping),
    )


def split_characters(store: GlyphStore) -> tuple[str, str]:
    """The seen and the unseen characters that the content face has."""
    catalogue = store.catalogue
    roles = [face.role for face in catalogue.faces]
    if roles.count("content") != 1 or "train" not in roles or "test" not in roles:
        raise UserError(f"data set {catalogue.name} needs one content face, a training face and a test face")
    characters = store.get_faces("content")[0].filter_available(catalogue.characters)
    unseen = set(catalogue.unseen)
    return "".join(c for c in characters if c not in unseen), "".join(c for c in characters if c in unseen)
