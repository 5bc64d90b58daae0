"""CF-Font: Wang et al., "Content Fusion for Few-Shot Font Generation", CVPR 2023."""

from dataclasses import dataclass, replace

from fontbench.plugins import require_at_least
from fontbench_baselines import dgfont


@dataclass
class CFFontConfig(dgfont.DeformableGanConfig):
    basis: int = 10
    shots: int = 16
    temperature: float = 0.01
    top: int | None = None  # fuse only this many basis fonts, the nearest
    refinement_steps: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(self, basis=1, shots=1, temperature=1e-6, top=1, refinement_steps=0)


ENTRY = replace(
    dgfont.ENTRY,
    name="cffont",
    summary="CF-Font (Wang et al. 2023): DG-Font with content fused from basis fonts, and a refined style",
    target="fontbench_baselines.cffont.method:CFFont",
    config=CFFontConfig,
    revision=1,
    short={},
    narrow={"width": 16, "top": 3},
    generation_options=("refinement_steps",),
    tuning_option="refinement_steps",
    reads_training_faces=True,
)
