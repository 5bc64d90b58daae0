"""What a method samples from: training faces and seen characters, with the recipe's augmentation.

The `draw_*` methods sample indices on the host. `glyphs` and `content` gather and augment on the device.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fontbench.glyphs.skeleton import render_skeleton
from fontbench.glyphs.store import FaceGlyphs
from fontbench.glyphs.tensors import on_device
from fontbench.methods.augmentation import Distortion, apply_distortions, sample_distortion
from fontbench.methods.context import Context
from fontbench.methods.device_store import DeviceGlyphStore


@dataclass(frozen=True)
class Style:
    """A training face for one sample, and the augmentation that all its glyphs get."""

    face: int
    distortion: Distortion | None = None
    aligned: bool = False  # its content glyphs are its own skeletons


type Glyph = tuple[Style, str]


class TrainingData:
    def __init__(
        self,
        faces: Sequence[FaceGlyphs],
        context: Context,
        augmentation_probability: float,
        *,
        preload: bool = False,
    ) -> None:
        self.faces = faces
        self.characters = context.seen
        self.random = np.random.default_rng(0)
        self._device = context.device
        self._augmentation_probability = augmentation_probability
        self._aligned_fraction = 0.0
        self._character_ids = {character: index for index, character in enumerate(self.characters)}
        self._face_characters = [face.characters for face in faces]

        content, make_store = context.content, partial(DeviceGlyphStore, device=self._device, preload=preload)
        self._glyphs = make_store(faces)
        self._skeletons = make_store(faces, transform=partial(render_skeleton, pen_width=content.pen_width))
        self._sources = self._skeletons if content.as_centre_lines else self._glyphs
        self._content = make_store(
            [content.glyphs], transform=render_skeleton if content.as_centre_lines else None
        )

    def begin_step(self, random: np.random.Generator, aligned_fraction: float) -> None:
        self.random, self._aligned_fraction = random, aligned_fraction

    def draw_styles(self, count: int, faces: Sequence[int] | None = None) -> list[Style]:
        """Samples styles of random faces, or of the first `count` of `faces`. Aligned styles come first."""
        aligned_count = int(count * self._aligned_fraction + self.random.random())
        faces = faces[:count] if faces else self.random.integers(len(self.faces), size=count).tolist()
        return [
            Style(int(face), self._sample_distortion(), index < aligned_count)
            for index, face in enumerate(faces)
        ]

    def draw_targets(self, count: int) -> list[Glyph]:
        return [(style, self.draw_characters(style, 1)) for style in self.draw_styles(count)]

    def draw_characters(self, style: Style, count: int, other_than: str = "") -> str:
        """Samples characters that the face has, without replacement if it has enough."""
        characters = self._face_characters[style.face]
        pool = characters.replace(other_than, "") or characters
        return "".join(pool[i] for i in self.random.choice(len(pool), count, replace=count > len(pool)))

    def draw_sources(self, target: Glyph, count: int) -> list[Style]:
        """Samples other training faces that have the target's character; its own, if there is no other."""
        style, character = target
        others = [i for i, face in enumerate(self.faces) if i != style.face and character in face]
        pool = others or [style.face]
        return [Style(int(face)) for face in self.random.choice(pool, count, replace=count > len(pool))]

    def draw_references(self, targets: Iterable[Glyph], count: int) -> list[Glyph]:
        """Samples, for each target in turn, `count` other glyphs of its style."""
        return [
            (style, reference)
            for style, character in targets
            for reference in self.draw_characters(style, count, character)
        ]

    def glyphs(self, glyphs: Iterable[Glyph]) -> Tensor:
        return _gather(self._glyphs, list(glyphs))

    def content(self, targets: Iterable[Glyph], sources: Sequence[Style | None] = ()) -> Tensor:
        """The content glyph of each target: from the content font, or from its entry in `sources`."""
        requests: dict[DeviceGlyphStore, dict[int, Glyph]] = {}
        for index, (style, character) in enumerate(targets):
            if style.aligned:
                store, source = self._skeletons, style
            elif sources and (source_style := sources[index]) is not None:
                store, source = self._sources, source_style
            else:
                store, source = self._content, Style(0)
            requests.setdefault(store, {})[index] = source, character
        images = torch.cat([_gather(store, list(glyphs.values())) for store, glyphs in requests.items()])
        order = np.argsort([index for glyphs in requests.values() for index in glyphs])
        return images.index_select(0, on_device(order.tolist(), self._device))

    def face_ids(self, glyphs: Iterable[Glyph]) -> Tensor:
        return on_device([style.face for style, _ in glyphs], self._device)

    def character_ids(self, glyphs: Iterable[Glyph]) -> Tensor:
        return on_device([self._character_ids[character] for _, character in glyphs], self._device)

    def _sample_distortion(self) -> Distortion | None:
        is_augmented = self.random.random() < self._augmentation_probability
        return sample_distortion(self.random) if is_augmented else None


def _gather(store: DeviceGlyphStore, glyphs: Sequence[Glyph]) -> Tensor:
    images = store.gather([(style.face, character) for style, character in glyphs])
    return apply_distortions(images, [style.distortion for style, _ in glyphs])
