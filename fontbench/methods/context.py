"""All that a generator may know. None of it holds a glyph that is scored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fontbench.glyphs.skeleton import PEN_WIDTH, measure_stroke_width, render_skeleton
from fontbench.glyphs.store import FaceGlyphs, Pixels
from fontbench.glyphs.tensors import on_device, to_pixels, to_tensor
from fontbench.protocol.components import ComponentTrees


@dataclass(frozen=True)
class References:
    """The labelled glyphs of a target font. The font's name is withheld."""

    characters: str
    images: Tensor


class ContentFont:
    """The source font, which specifies the character to generate: as it is, or reduced to skeletons."""

    def __init__(self, glyphs: FaceGlyphs, as_centre_lines: bool, device: torch.device) -> None:
        self.glyphs = glyphs
        self.as_centre_lines = as_centre_lines
        self._device = device
        self._converted: dict[str, Pixels] = {}

    def __call__(self, characters: Iterable[str]) -> Tensor:
        """The content glyphs, in the form that `recipe.content` selects."""
        return to_tensor(np.stack([self.read_pixels(character) for character in characters]), self._device)

    def drawn(self, characters: Iterable[str]) -> Tensor:
        """The content glyphs as the font renders them."""
        return to_tensor(self.glyphs.read(characters), self._device)

    def read_pixels(self, character: str) -> Pixels:
        if character not in self._converted:
            self._converted[character] = self.convert_pixels(self.glyphs.read(character)[0])
        return self._converted[character]

    def convert_pixels(self, glyph: Pixels) -> Pixels:
        """A glyph of any face, in the form that `recipe.content` selects."""
        return render_skeleton(glyph) if self.as_centre_lines else glyph

    def convert_images(self, images: Tensor) -> Tensor:
        """Images of any face, in the form that `recipe.content` selects."""
        if not self.as_centre_lines:
            return images
        return to_tensor(np.stack(list(map(self.convert_pixels, to_pixels(images)))), self._device)

    @cached_property
    def pen_width(self) -> float:
        """The stroke width of the content glyphs, as a fraction of the canvas."""
        if self.as_centre_lines:
            return PEN_WIDTH
        sample = self.glyphs.read(self.glyphs.characters[:32])
        return float(np.median([measure_stroke_width(glyph) for glyph in sample]))


@dataclass(frozen=True)
class Context:
    size: int
    device: torch.device
    content: ContentFont
    trees: ComponentTrees
    seen: str  # the characters that training may use
    reference_set: str
    mapping: Mapping[str, str]  # character -> its references, where the data set specifies them
    training_faces: Sequence[FaceGlyphs]  # empty unless the entry declares `reads_training_faces`
    pretrained_losses: bool  # whether a loss may use a network that must be downloaded
    seed: int = 0  # `generation.seed`

    def sample_noise(self, characters: str, shape: Sequence[int], step: int = 0) -> Tensor:
        """Standard normal noise, [characters, *shape], for `generate`. Each `step` gives an independent draw.

        A row depends only on the seed, its character and `step`: not on the batch, nor on the device.
        """
        generators = (np.random.default_rng([self.seed, ord(character), step]) for character in characters)
        noise = np.stack([random.standard_normal(tuple(shape), np.float32) for random in generators])
        return on_device(torch.from_numpy(noise), self.device)
