"""FontDiffuser: Yang et al., AAAI 2024.

"One-Shot Font Generation via Denoising Diffusion with Multi-Scale Content Aggregation and Style
Contrastive Learning".
"""

from dataclasses import dataclass

from fontbench.errors import UserError
from fontbench.plugins import GeneratorEntry, require_at_least

TIMESTEP_COUNT = 1000


@dataclass
class FontDiffuserConfig:
    width: int = 64
    max_width: int = 1024
    layers: int = 2  # of each stage on the way down; each stage on the way up has one more
    style_blocks: int = 5
    contrast_width: int = 64
    negatives: int = 16
    perceptual: float = 0.01  # the weight of its own perceptual loss, beside the recipe's

    steps: int = 20
    guidance: float = 7.5

    # Not in the paper. The defaults are the published method; the entry's options change them.
    patch: int = 1
    content_input: bool = False
    layer_norm: bool = False
    predict_image: bool = False
    timestep_shift: float = 1

    def __post_init__(self) -> None:
        require_at_least(self, width=2, max_width=self.width, layers=1, style_blocks=1, patch=1)
        require_at_least(
            self, contrast_width=1, negatives=1, perceptual=0, steps=1, guidance=0, timestep_shift=1
        )
        if self.width % 2:
            raise UserError(f"model.width={self.width} must be even")
        for name, maximum in (("steps", TIMESTEP_COUNT), ("guidance", 100), ("timestep_shift", 100)):
            if (value := getattr(self, name)) > maximum:
                raise UserError(f"model.{name}={value} is out of range; it must be {maximum} or less")

    def list_widths(self, count: int) -> list[int]:
        """The channel counts of `count` successive stages."""
        return [min(self.width * 2**stage, self.max_width) for stage in range(count)]

    @property
    def style_width(self) -> int:
        return self.list_widths(self.style_blocks)[-1]


ENTRY = GeneratorEntry(
    name="fontdiffuser",
    summary="FontDiffuser (Yang et al. 2024): one-shot diffusion with multi-scale content aggregation",
    target="fontbench_baselines.fontdiffuser.method:FontDiffuser",
    config=FontDiffuserConfig,
    short={"layer_norm": True, "predict_image": True, "timestep_shift": 5, "steps": 4, "guidance": 1.5},
    narrow={
        "width": 32,
        "max_width": 64,
        "layers": 1,
        "style_blocks": 3,
        "contrast_width": 8,
        "negatives": 4,
        "perceptual": 0,
        "patch": 2,
        "content_input": True,
    },
    generation_options=("steps", "guidance"),
    size_multiple=8,
    smallest_size=32,
)
