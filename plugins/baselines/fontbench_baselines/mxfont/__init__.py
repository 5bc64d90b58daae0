"""MX-Font: Park et al., "Multiple Heads are Better than One", ICCV 2021."""

from dataclasses import dataclass

from fontbench.plugins import GeneratorEntry, require_at_least


@dataclass
class MXFontConfig:
    width: int = 32  # of the decoder and the discriminator
    expert_width: int = 32
    experts: int = 6
    style_glyphs: int = 3  # per training sample
    content_glyphs: int = 3
    shots: int = 4

    def __post_init__(self) -> None:
        require_at_least(self, width=1, expert_width=1, experts=2, style_glyphs=1, content_glyphs=1, shots=1)


ENTRY = GeneratorEntry(
    name="mxfont",
    summary="MX-Font (Park et al. 2021): six localized experts, weakly supervised by components",
    target="fontbench_baselines.mxfont.method:MXFont",
    config=MXFontConfig,
    narrow={"width": 16, "expert_width": 8, "style_glyphs": 1, "content_glyphs": 1},
    size_multiple=16,
    smallest_size=32,
)
