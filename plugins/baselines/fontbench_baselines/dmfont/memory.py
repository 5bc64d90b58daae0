"""The dynamic memory, which holds a font's components, and the persistent one, which holds their shapes."""

from typing import NamedTuple

from torch import Tensor, nn

from fontbench.toolbox.blocks import ConvBlock, Norm
from fontbench_baselines.common.localized import Scales, mix_encodings
from fontbench_baselines.dmfont.slots import COMPONENT_COUNT


def build_keys(fonts: Tensor, components: Tensor) -> Tensor:
    """A key of the dynamic memory for each glyph and slot in turn. `components` is [glyphs, slots]."""
    return (fonts[:, None] * COMPONENT_COUNT + components).flatten()


class DynamicMemory(NamedTuple):
    """Immutable, and built anew for each step and each font, so it is never cleared. It keeps gradients."""

    keys: Tensor
    entries: Scales

    def read(self, keys: Tensor) -> Scales:
        """The mean of the entries under each of `keys`, or zeros if there is none."""
        matches = (keys[:, None] == self.keys).to(self.entries.last.dtype)
        return mix_encodings(matches / matches.sum(1, keepdim=True).clamp(min=1), self.entries)


class PersistentMemory(nn.Module):
    def __init__(self, channels: int, side: int, norm: Norm) -> None:
        super().__init__()
        self.shape = side, side, channels
        self.maps = nn.Embedding(COMPONENT_COUNT, side * side * channels)
        self.transform = nn.Sequential(*(ConvBlock(channels, channels, norm) for _ in range(3)))

    def forward(self, components: Tensor) -> Tensor:
        return self.transform(self.maps(components).unflatten(1, self.shape).permute(0, 3, 1, 2))
