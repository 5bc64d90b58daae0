"""Reflection-padded blocks with adaptive instance norm (AdaIN), as in FUNIT and DG-Font."""

from collections.abc import Iterator, Sequence

from torch import Tensor, nn

from fontbench.toolbox.layers import instance_norm

Modulation = tuple[Tensor, Tensor]  # a scale and a shift, [samples, channels] each


def make_reflect_padded_conv(in_channels: int, out_channels: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(in_channels, out_channels, kernel, stride, (kernel - 1) // 2, padding_mode="reflect")


class NormResidual(nn.Module):
    """A residual block of two normalised convolutions. With `modulations`, the norms are AdaIN."""

    def __init__(self, channels: int, branch_weight: float = 1) -> None:
        super().__init__()
        self.first, self.second = (
            make_reflect_padded_conv(channels, channels, 3),
            make_reflect_padded_conv(channels, channels, 3),
        )
        self.branch_weight = branch_weight

    def forward(self, x: Tensor, modulations: Iterator[Modulation] | None = None) -> Tensor:
        branch = instance_norm(self.first(x), *(next(modulations) if modulations else ())).relu()
        branch = instance_norm(self.second(branch), *(next(modulations) if modulations else ()))
        return x.add(branch, alpha=self.branch_weight)


class StyleMlp(nn.Module):
    """Maps a style code to one modulation for each AdaIN layer in `widths`."""

    def __init__(self, code_size: int, hidden_size: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.split_sizes = [2 * width for width in widths]
        self.layers = nn.Sequential(
            nn.Linear(code_size, hidden_size),
            nn.ReLU(),
            nn.Linear(hidden_size, hidden_size),
            nn.ReLU(),
            nn.Linear(hidden_size, sum(self.split_sizes)),
        )

    def forward(self, codes: Tensor) -> list[Modulation]:
        shifts_and_scales = (values.chunk(2, 1) for values in self.layers(codes).split(self.split_sizes, 1))
        return [(scale, shift) for shift, scale in shifts_and_scales]
