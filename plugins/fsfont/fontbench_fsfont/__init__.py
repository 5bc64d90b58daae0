"""FSFont: Tang et al., "Few-Shot Font Generation by Learning Fine-Grained Local Styles", CVPR 2022."""

from dataclasses import dataclass, field
from pathlib import Path

from fontbench.errors import UserError
from fontbench.plugins import GeneratorEntry, hookimpl, require_at_least


@dataclass
class FSFontConfig:
    width: int = 32
    heads: int = 8
    shots: int = 3

    # The paper's Table 2.
    sam: bool = True
    self_reconstruction: bool = True
    reference_selection: bool = True

    # Where the paper and its released code differ. See docs/methods/fsfont.md.
    content_norm: bool = True
    query_residual: bool = True
    scale_by_positions: bool = False

    # The released code's optimisation. Revision 1 had the neutral values.
    add_fakes_before_hinge: bool = field(default=True, metadata={"neutral": False})
    beta1: float = field(default=0.9, metadata={"neutral": 0.0})
    beta2: float = field(default=0.999, metadata={"neutral": 0.9})
    discriminator_rate: float = field(default=4e-4, metadata={"neutral": 8e-4})

    # Not in the paper. The defaults are the published network; the entry's `short` options change them.
    norm: str = "instance"
    positional_encoding: bool = False
    small_init: bool = False
    reference_sets: int = 1

    def __post_init__(self) -> None:
        require_at_least(self, width=1, heads=1, shots=1, reference_sets=1, discriminator_rate=0)
        if self.norm not in ("instance", "layer"):
            raise UserError(f"model.norm={self.norm} is not possible; choose from: instance, layer")
        if 8 * self.width % self.heads:
            raise UserError(
                f"model.heads={self.heads} must divide the {8 * self.width} channels, 8 x model.width"
            )
        if not (0 <= self.beta1 < 1 and 0 <= self.beta2 < 1):
            raise UserError("model.beta1 and model.beta2 must be at least 0 and below 1")


@hookimpl
def fontbench_generators() -> list[GeneratorEntry]:
    return [
        GeneratorEntry(
            name="fsfont",
            summary="FSFont (Tang et al. 2022): attention over the local styles of three references",
            target="fontbench_fsfont.method:FSFont",
            config=FSFontConfig,
            revision=2,
            short={"norm": "layer", "positional_encoding": True, "small_init": True, "reference_sets": 6},
            narrow={"width": 16, "heads": 4},
            weights=Path(__file__).with_name("pack"),
            content="centre_line",
            size_multiple=16,
        )
    ]
