"""DG-Font: Xie et al., "Deformable Generative Networks for Unsupervised Font Generation", CVPR 2021."""

from dataclasses import dataclass

from fontbench.errors import UserError
from fontbench.plugins import GeneratorEntry, require_at_least


@dataclass
class DeformableGanConfig:
    width: int = 64
    max_kernel: int = 7  # caps the 7x7 and 5x5 convolutions

    def __post_init__(self) -> None:
        require_at_least(self, width=1)
        if self.max_kernel not in (3, 5, 7):
            raise UserError(f"model.max_kernel={self.max_kernel} is not possible; choose from: 3, 5, 7")


@dataclass
class DGFontConfig(DeformableGanConfig):
    layout_transform: bool = False  # not in the paper; one of the entry's `short` options


ENTRY = GeneratorEntry(
    name="dgfont",
    summary="DG-Font (Xie et al. 2021): deformable skip connections, trained without pairs",
    target="fontbench_baselines.dgfont.method:DGFont",
    config=DGFontConfig,
    revision=2,
    short={"layout_transform": True},
    narrow={"width": 16, "max_kernel": 3},
    unpaired=True,
    size_multiple=4,
    smallest_size=32,
)
