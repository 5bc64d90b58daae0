"""VQ-Font: Pan et al., ICCV 2023.

"Few Shot Font Generation Via Transferring Similarity Guided Global Style and Quantization Local Style".
"""

from dataclasses import dataclass

from fontbench.errors import UserError
from fontbench.plugins import GeneratorEntry, require_at_least


@dataclass
class VQFontConfig:
    width: int = 32
    heads: int = 8
    codes: int = 100
    shots: int = 3
    autoencoder_batches: int = 16  # a step of phase 1 takes this multiple of the batch size

    # Not in the paper. The defaults are the published method; the entry's `short` options change them.
    layer_norm: bool = False
    small_init: bool = False
    normalise_codes: bool = False
    revive_codes: bool = False
    bypass_quantiser: bool = False
    reuse_decoder: bool = False

    def __post_init__(self) -> None:
        require_at_least(self, width=1, heads=1, codes=1, shots=1, autoencoder_batches=1)
        if 8 * self.width % self.heads:
            raise UserError(
                f"model.heads={self.heads} must divide the {8 * self.width} channels, 8 x model.width"
            )


ENTRY = GeneratorEntry(
    name="vqfont",
    summary="VQ-Font (Pan et al. 2023): local styles for a learned codebook, and a weighted global style",
    target="fontbench_baselines.vqfont.method:VQFont",
    config=VQFontConfig,
    short={
        "autoencoder_batches": 1,
        "layer_norm": True,
        "small_init": True,
        "normalise_codes": True,
        "revive_codes": True,
        "bypass_quantiser": True,
        "reuse_decoder": True,
    },
    narrow={"width": 16, "heads": 4},
    size_multiple=16,
)
