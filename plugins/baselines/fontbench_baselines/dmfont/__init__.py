"""DM-Font: Cha et al., "Few-shot Compositional Font Generation with Dual Memory", ECCV 2020."""

from dataclasses import dataclass

from fontbench.plugins import GeneratorEntry, require_at_least


@dataclass
class DMFontConfig:
    width: int = 32
    targets: int = 3  # for each training sample of three references

    # Not in the paper. The defaults are the published method; the entry's `short` options change them.
    layer_norm: bool = False
    small_init: bool = False

    def __post_init__(self) -> None:
        require_at_least(self, width=1, targets=1)


ENTRY = GeneratorEntry(
    name="dmfont",
    summary="DM-Font (Cha et al. 2020): a persistent and a dynamic memory of components; Hangul only",
    target="fontbench_baselines.dmfont.method:DMFont",
    config=DMFontConfig,
    short={"layer_norm": True, "small_init": True},
    narrow={"width": 8},
    size_multiple=32,
    smallest_size=32,
)
