"""FUNIT's generator and its patch discriminator."""

from itertools import pairwise

from torch import Tensor, nn

from fontbench.toolbox.adversarial import compute_class_logits
from fontbench.toolbox.layers import InstanceNorm, init_kaiming, signed, unsigned
from fontbench_baselines.common.adain import Modulation, NormResidual, StyleMlp, make_reflect_padded_conv

CODE_SIZE, HIDDEN_SIZE = 64, 256


def _build_conv_norm_relu(in_channels: int, out_channels: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        make_reflect_padded_conv(in_channels, out_channels, kernel, stride),
        InstanceNorm(out_channels),
        nn.ReLU(),
    )


class Network(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [width, 2 * width, 4 * width, 8 * width]
        self.content_encoder = nn.Sequential(
            _build_conv_norm_relu(1, width, 7),
            *(_build_conv_norm_relu(a, b, 4, 2) for a, b in pairwise(widths)),
            NormResidual(8 * width),
            NormResidual(8 * width),
        )
        self.class_encoder = nn.Sequential(
            make_reflect_padded_conv(1, width, 7),
            nn.ReLU(),
            *(
                nn.Sequential(make_reflect_padded_conv(a, b, 4, 2), nn.ReLU())
                for a, b in pairwise([*widths[:2], *[4 * width] * 3])
            ),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(4 * width, CODE_SIZE),
        )
        self.mlp = StyleMlp(CODE_SIZE, HIDDEN_SIZE, [8 * width] * 4)
        self.styled = nn.ModuleList(NormResidual(8 * width) for _ in range(2))
        self.upsampler = nn.Sequential(
            *(
                nn.Sequential(nn.Upsample(scale_factor=2), _build_conv_norm_relu(a, b, 5))
                for a, b in pairwise(widths[::-1])
            ),
            make_reflect_padded_conv(width, 1, 7),
        )
        init_kaiming(self)

    def encode_style(self, references: Tensor) -> Tensor:
        return self.class_encoder(signed(references)).float()

    def forward(self, content: Tensor, style: list[Modulation]) -> Tensor:
        x, modulations = self.content_encoder(signed(content)), iter(style)
        for block in self.styled:
            x = block(x, modulations)
        return unsigned(self.upsampler(x))


class _Block(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.LeakyReLU(0.2),
            make_reflect_padded_conv(in_channels, in_channels, 3),
            nn.LeakyReLU(0.2),
            make_reflect_padded_conv(in_channels, out_channels, 3),
        )
        self.shortcut = (
            nn.Conv2d(in_channels, out_channels, 1, bias=False)
            if in_channels != out_channels
            else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x) + self.shortcut(x)


class Discriminator(nn.Module):
    """One output per font and one per character, at every patch."""

    def __init__(self, width: int, font_count: int, character_count: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            make_reflect_padded_conv(1, width, 7),
            _Block(width, width),
            _Block(width, 2 * width),
            nn.ReflectionPad2d(1),
            nn.AvgPool2d(3, 2),
            _Block(2 * width, 2 * width),
            _Block(2 * width, 4 * width),
        )
        self.fonts, self.characters = nn.Linear(4 * width, font_count), nn.Linear(4 * width, character_count)
        init_kaiming(self)

    def forward(self, images: Tensor, fonts: Tensor, characters: Tensor) -> tuple[list[Tensor], Tensor]:
        """Each head's patch logits, and the pooled features. `images` are in [-1, 1]."""
        features = self.trunk(images)
        activations = nn.functional.leaky_relu(features, 0.2)
        logits = [
            compute_class_logits(self.fonts, activations, fonts),
            compute_class_logits(self.characters, activations, characters),
        ]
        return logits, features.float().mean((2, 3))
