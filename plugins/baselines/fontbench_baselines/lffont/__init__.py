"""LF-Font: Park et al., AAAI 2021.

"Few-shot Font Generation with Localized Style Representations and Factorization".
"""

from dataclasses import dataclass

from fontbench.plugins import GeneratorEntry, require_at_least


@dataclass
class LFFontConfig:
    width: int = 32
    rank: int = 8
    shots: int = 8
    train_on_source: bool = False  # phase 2 takes component factors from the source glyph, as testing does

    def __post_init__(self) -> None:
        require_at_least(self, width=1, rank=1, shots=1)


ENTRY = GeneratorEntry(
    name="lffont",
    summary="LF-Font (Park et al. 2021): a style per component, factorised into font and component",
    target="fontbench_baselines.lffont.method:LFFont",
    config=LFFontConfig,
    narrow={"width": 16, "rank": 3, "train_on_source": True},
    size_multiple=16,
    smallest_size=32,
)
