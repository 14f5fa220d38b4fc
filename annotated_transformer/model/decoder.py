from collections.abc import Sequence
from typing import cast

from torch import Tensor, nn

from annotated_transformer.model.encoder import AddNorm, FeedForward, ModelConfig
from annotated_transformer.model.masks import Attend
from annotated_transformer.model.multihead import KeysValues, MultiHeadAttention


class DecoderLayer(nn.Module):
    """Masked self-attention, attention to the source, then the feed-forward network."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        sizes = config.d_model, config.heads, *config.head_sizes()
        self.self_attention = MultiHeadAttention(*sizes)
        self.cross_attention = MultiHeadAttention(*sizes)
        self.feed_forward = FeedForward(config.d_model, config.d_ff)
        self.around_self = AddNorm(config)
        self.around_cross = AddNorm(config)
        self.around_feed = AddNorm(config)

    def forward(self, y: Tensor, source: KeysValues, own: Attend, cross: Attend) -> Tensor:
        y = self.around_self(y, lambda y: self.self_attention(y, own))
        y = self.around_cross(y, lambda y: self.cross_attention(y, cross, source))
        return self.around_feed(y, self.feed_forward)


class Decoder(nn.Module):
    """N layers: (batch, tgt, d_model) in and out."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.d_model) if config.pre_norm else nn.Identity()

    def read(self, encoded: Tensor) -> list[KeysValues]:
        """Each layer's keys and values for the encoder's output."""
        layers = cast(Sequence[DecoderLayer], self.layers)
        return [layer.cross_attention.keys_values(encoded) for layer in layers]

    def forward(
        self, y: Tensor, source: Sequence[KeysValues], own: Sequence[Attend], cross: Attend
    ) -> Tensor:
        """`source` and `own` hold one entry for each layer."""
        for layer, keys_values, attend in zip(self.layers, source, own, strict=True):
            y = layer(y, keys_values, attend, cross)
        return self.norm(y)
