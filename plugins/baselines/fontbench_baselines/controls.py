"""Untrained controls. A score that they reach says little about a method."""

from itertools import islice

import numpy as np
import torch
from torch import Tensor

from fontbench.glyphs.store import FaceGlyphs, Pixels
from fontbench.glyphs.tensors import to_pixels, to_tensor
from fontbench.methods import Generator, References


class _IgnoresReferences(Generator[None]):
    shots = 0

    def adapt(self, references: References) -> None:
        return None


class Blank(_IgnoresReferences):
    def generate(self, state: None, characters: str) -> Tensor:
        return torch.ones(
            len(characters), 1, self.context.size, self.context.size, device=self.context.device
        )


class Content(_IgnoresReferences):
    def generate(self, state: None, characters: str) -> Tensor:
        return self.context.content.drawn(characters)


class Nearest(Generator[list[FaceGlyphs]]):
    """Ranks training faces by L1 on the references, and copies from the first that has the character."""

    def adapt(self, references: References) -> list[FaceGlyphs]:
        reference_pixels = to_pixels(references.images).astype(np.int16)

        def compute_distance(face: FaceGlyphs) -> float:
            common_characters = face.filter_available(references.characters)
            indices = [references.characters.index(character) for character in common_characters]
            return (
                float(np.abs(face.read(common_characters) - reference_pixels[indices]).mean())
                if common_characters
                else np.inf
            )

        return [*sorted(self.context.training_faces, key=compute_distance), self.context.content.glyphs]

    def generate(self, state: list[FaceGlyphs], characters: str) -> Tensor:
        glyphs = [
            next(face for face in state if character in face).read(character) for character in characters
        ]
        return to_tensor(np.concatenate(glyphs), self.context.device)


class Median(Nearest):
    """The pixel median of the three nearest training faces that have the character."""

    face_count = 3

    def generate(self, state: list[FaceGlyphs], characters: str) -> Tensor:
        *training_faces, content = state

        def compute_median(character: str) -> Pixels:
            faces = list(islice((face for face in training_faces if character in face), self.face_count))
            glyphs = [face.read(character) for face in faces or [content]]
            return np.median(glyphs, axis=0).round().astype(np.uint8)

        return to_tensor(np.concatenate(list(map(compute_median, characters))), self.context.device)
