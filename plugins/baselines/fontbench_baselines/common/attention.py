"""Multi-head attention between token sequences, and the conversion of feature maps to tokens."""

from torch import Tensor, nn

from fontbench.toolbox.layers import compute_attention


def to_tokens(maps: Tensor) -> Tensor:
    """[..., channels, height, width] as [..., positions, channels]."""
    return maps.flatten(-2).mT


def to_maps(tokens: Tensor, like: Tensor) -> Tensor:
    """The inverse of `to_tokens`, with the grid and the dtype of `like`."""
    return tokens.mT.unflatten(2, like.shape[2:]).to(like.dtype)


class Attention(nn.Module):
    """Bias-free projections to `channels`, then attention. The caller owns the output projection."""

    def __init__(
        self,
        query_channels: int,
        key_channels: int,
        channels: int,
        heads: int = 1,
        scale: float | None = None,
    ) -> None:
        super().__init__()
        self.heads, self.scale = heads, scale
        self.query = nn.Linear(query_channels, channels, bias=False)
        self.key = nn.Linear(key_channels, channels, bias=False)
        self.value = nn.Linear(key_channels, channels, bias=False)

    def forward(self, queries: Tensor, sources: Tensor) -> Tensor:
        return self.attend(self.query(queries), self.key(sources), self.value(sources))

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """For inputs that are already projected."""
        query, key, value = (x.unflatten(2, (self.heads, -1)).transpose(1, 2) for x in (query, key, value))
        return compute_attention(query, key, value, scale=self.scale).transpose(1, 2).flatten(2)
