"""After Ma et al., "Masking Cascaded Self-Attentions for Few-Shot Font-Generation Transformer", 2024.

Only the paper's supplement was available, so this is a reconstruction, not a reproduction.
"""

from dataclasses import dataclass, field

from fontbench.errors import UserError
from fontbench.plugins import GeneratorEntry, require_at_least


@dataclass
class FGTrConfig:
    width: int = 64  # the supplement states 192, which has 630 million parameters
    depths: list[int] = field(default_factory=lambda: [2, 2, 6, 2])
    lsam: bool = True
    agm: bool = True
    shots: int = 10
    content_fonts: int = 1
    max_width: int | None = None  # caps the stages, whose widths otherwise double

    # Not in the supplement. The entry's `short` options change them.
    depthwise_conv: bool = False
    overlapping_patches: bool = False
    fan_in_init: bool = False
    layout_transform: bool = False
    warped_skips: bool = False

    def __post_init__(self) -> None:
        require_at_least(self, width=16, max_width=self.width, shots=1, content_fonts=1)
        if any(width % 16 for width in self.stage_widths) or len(self.depths) != 4 or min(self.depths) < 2:
            raise UserError(
                "model.width and model.max_width must be multiples of 16, "
                "and model.depths four numbers of 2 or more"
            )

    @property
    def stage_widths(self) -> list[int]:
        return [min(self.width << stage, self.max_width or 8 * self.width) for stage in range(4)]


ENTRY = GeneratorEntry(
    name="fgtr",
    summary="FGTr-style, reconstructed (after Ma et al. 2024): transformers with a local attention mask",
    target="fontbench_baselines.fgtr.method:FGTr",
    config=FGTrConfig,
    revision=2,
    narrow={"width": 32, "max_width": 96, "depths": [2, 2, 2, 2], "shots": 4},
    short={
        "depthwise_conv": True,
        "overlapping_patches": True,
        "fan_in_init": True,
        "layout_transform": True,
        "warped_skips": True,
    },
    generation_options=("agm", "shots", "content_fonts"),
    remark="reconstructed",
    reads_training_faces=True,
    size_multiple=32,
    smallest_size=32,
)
