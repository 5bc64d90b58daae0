"""AGIS-Net: Gao et al., "Artistic Glyph Image Synthesis via One-Stage Few-Shot Learning", ACM TOG 2019."""

from dataclasses import dataclass

from fontbench.plugins import GeneratorEntry, require_at_least


@dataclass
class AgisNetConfig:
    width: int = 32
    shots: int = 4
    contextual: bool = True
    finetune_steps: int = 0  # per font; the paper's own use is about 2,500
    finetune_batch: int = 100
    finetune_references: int = 30

    def __post_init__(self) -> None:
        require_at_least(self, width=1, shots=1, finetune_steps=0, finetune_batch=2, finetune_references=1)


ENTRY = GeneratorEntry(
    name="agisnet",
    summary="AGIS-Net (Gao et al. 2019): a shape and a texture decoder, three discriminators",
    target="fontbench_baselines.agisnet.method:AgisNet",
    config=AgisNetConfig,
    narrow={"width": 16, "finetune_batch": 8},
    tuning_option="finetune_steps",
    size_multiple=32,
    smallest_size=32,
)
