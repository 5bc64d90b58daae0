"""DM-Font's self-attention block."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fontbench.toolbox.layers import Conv, compute_attention
from fontbench_baselines.common.attention import to_maps, to_tokens

HEAD_COUNT, DROPOUT = 2, 0.1


class RelativePosition(nn.Module):
    """Logits from the product of a query with learned row-offset and column-offset embeddings."""

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        self.side = side
        self.tables = nn.Parameter(torch.randn(2, 2 * side - 1, channels) * channels**-0.5)

    def forward(self, query: Tensor) -> Tensor:
        """[..., positions, positions], without expanding the tables to all pairs of positions."""
        coordinates = torch.arange(self.side, device=query.device)
        rows, columns = self.tables[:, coordinates - coordinates[:, None] + self.side - 1]
        grid = query.unflatten(-2, (self.side, self.side))
        row_logits = torch.einsum("...ijc,ikc->...ijk", grid, rows)
        column_logits = torch.einsum("...ijc,jlc->...ijl", grid, columns)
        return (row_logits[..., :, None] + column_logits[..., None, :]).flatten(-2).flatten(-3, -2)


class SelfAttention(nn.Module):
    """Only the queries are normalised, over the whole map. One residual connection spans the block."""

    def __init__(self, channels: int, side: int, *, relative: bool = False) -> None:
        super().__init__()
        key_channels = channels // 2
        self.scale = nn.Parameter(torch.ones(side * side, channels))
        self.shift = nn.Parameter(torch.zeros(side * side, channels))
        self.query, self.key = nn.Linear(channels, key_channels), nn.Linear(channels, key_channels)
        self.value = nn.Linear(channels, channels)
        self.position = RelativePosition(key_channels // HEAD_COUNT, side) if relative else None
        self.output = nn.Sequential(
            Conv(channels, channels, 1),
            nn.Dropout2d(DROPOUT),
            Conv(channels, 2 * channels, 1),
            nn.Dropout2d(DROPOUT),
            nn.ReLU(),
            Conv(2 * channels, channels, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        tokens, logit_scale = to_tokens(x), self.key.out_features**-0.5
        normalised = F.layer_norm(tokens, self.scale.shape, self.scale, self.shift)
        query, key, value = (
            projected.unflatten(2, (HEAD_COUNT, -1)).transpose(1, 2)
            for projected in (self.query(normalised), self.key(tokens), self.value(tokens))
        )
        if self.position is None:
            attended = compute_attention(query, key, value, scale=logit_scale)
        else:
            query = query * logit_scale
            attended = (query @ key.mT + self.position(query)).softmax(3) @ value
        return x + self.output(to_maps(attended.transpose(1, 2).flatten(2), x))
