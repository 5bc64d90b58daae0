"""FUNIT: Liu et al., "Few-Shot Unsupervised Image-to-Image Translation", ICCV 2019, in its paired form."""

from dataclasses import dataclass

from fontbench.plugins import GeneratorEntry, require_at_least


@dataclass
class FunitConfig:
    width: int = 64

    def __post_init__(self) -> None:
        require_at_least(self, width=1)


ENTRY = GeneratorEntry(
    name="funit",
    summary="FUNIT (Liu et al. 2019), paired: one global style code, through AdaIN",
    target="fontbench_baselines.funit.method:Funit",
    config=FunitConfig,
    narrow={"width": 16},
    size_multiple=16,
)
