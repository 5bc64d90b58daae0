"""The Style Aggregation Module (equations 2 to 5), and the averaging that replaces it in Table 2."""

from torch import Tensor, nn

from fontbench.toolbox.layers import compute_attention, encode_positions
from fontbench_fsfont import FSFontConfig

REFERENCE_POSITION_SCALE = 0.3  # about the spread of the reference features, which a sigmoid bounds


def _to_tokens(maps: Tensor) -> Tensor:
    return maps.flatten(2).mT


def _to_maps(tokens: Tensor, like: Tensor) -> Tensor:
    return tokens.mT.unflatten(2, like.shape[2:]).to(like.dtype)


class StyleAggregation(nn.Module):
    """Each position of the content glyph attends to the local styles at all positions of k references."""

    def __init__(self, channels: int, config: FSFontConfig) -> None:
        super().__init__()
        self.config = config
        self.query = nn.Linear(channels, channels, bias=False)
        self.key_and_value = nn.Linear(channels, 2 * channels, bias=False)
        self.merge = nn.Linear(channels, channels, bias=False)
        self.norm = nn.LayerNorm(channels, eps=1e-6) if config.query_residual else None

    def project_references(self, reference_maps: Tensor) -> Tensor:
        """Each reference's keys and values, [references, positions, 2 x channels]. No content enters them."""
        return self.key_and_value(self._embed_tokens(reference_maps, REFERENCE_POSITION_SCALE))

    def forward(self, content: Tensor, keys_values: Tensor) -> Tensor:
        """A style map for each content map. `keys_values` is [glyphs, k, positions, 2 x channels]."""
        query = self.query(self._embed_tokens(content))
        keys, values = (self._split_heads(half) for half in keys_values.flatten(1, 2).chunk(2, 2))
        attended = compute_attention(self._split_heads(query), keys, values, scale=self._get_scale(query))
        style = self.merge(attended.transpose(1, 2).flatten(2))
        return _to_maps(style if self.norm is None else self.norm(style + query), content)

    def compute_attention_weights(self, content: Tensor, keys_values: Tensor) -> Tensor:
        """The weights that `forward` applies: [glyphs, heads, positions, k x positions]."""
        query, keys = self.query(self._embed_tokens(content)), keys_values.flatten(1, 2).chunk(2, 2)[0]
        return (self._split_heads(query) @ self._split_heads(keys).mT * self._get_scale(query)).softmax(3)

    def _embed_tokens(self, maps: Tensor, position_scale: float = 1) -> Tensor:
        tokens = _to_tokens(maps)
        return tokens + position_scale * encode_positions(maps) if self.config.positional_encoding else tokens

    def _split_heads(self, tokens: Tensor) -> Tensor:
        return tokens.unflatten(2, (self.config.heads, -1)).transpose(1, 2)

    def _get_scale(self, query: Tensor) -> float:
        _, positions, channels = query.shape
        return (positions if self.config.scale_by_positions else channels // self.config.heads) ** -0.5


class StyleAverage(nn.Module):
    """The mean of the k reference maps, whatever the content."""

    def project_references(self, reference_maps: Tensor) -> Tensor:
        return _to_tokens(reference_maps)

    def forward(self, content: Tensor, keys_values: Tensor) -> Tensor:
        return _to_maps(keys_values.mean(1), content)
