from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from annotated_transformer.errors import InputError
from annotated_transformer.model.masks import Attend
from annotated_transformer.model.multihead import MultiHeadAttention


@dataclass(frozen=True)
class ModelConfig:
    """The sizes of a Transformer. The defaults are the paper's base model."""

    vocab_size: int = 37_000
    encoder_layers: int = 6
    decoder_layers: int = 6
    d_model: int = 512
    d_ff: int = 2048
    heads: int = 8
    d_k: int | None = None  # None: d_model / heads
    d_v: int | None = None  # None: d_model / heads
    dropout: float = 0.1
    pre_norm: bool = False
    learned_positions: bool = False
    positions: int = 1024  # rows of the position table; a limit only if they are learned

    def head_sizes(self) -> tuple[int, int]:
        """(d_k, d_v)"""
        share, left_over = divmod(self.d_model, self.heads)
        if left_over and not (self.d_k and self.d_v):
            raise InputError(
                f"heads={self.heads} does not divide d_model={self.d_model}: "
                "change one of them, or set d_k and d_v"
            )
        return self.d_k or share, self.d_v or share


class AddNorm(nn.Module):
    """LayerNorm(x + Dropout(Sublayer(x))), or with pre-norm x + Dropout(Sublayer(LayerNorm(x)))."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.d_model)
        self.dropout = nn.Dropout(config.dropout)
        self.pre_norm = config.pre_norm

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class FeedForward(nn.Module):
    """Equation 2: max(0, x W_1 + b_1) W_2 + b_2."""

    def __init__(self, d_model: int, d_ff: int) -> None:
        super().__init__()
        self.w_1 = nn.Linear(d_model, d_ff)
        self.w_2 = nn.Linear(d_ff, d_model)

    def forward(self, x: Tensor) -> Tensor:
        return self.w_2(self.w_1(x).relu())


class EncoderLayer(nn.Module):
    """Self-attention, then the feed-forward network, each inside an add-and-norm."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(config.d_model, config.heads, *config.head_sizes())
        self.feed_forward = FeedForward(config.d_model, config.d_ff)
        self.around_self = AddNorm(config)
        self.around_feed = AddNorm(config)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        x = self.around_self(x, lambda x: self.self_attention(x, attend))
        return self.around_feed(x, self.feed_forward)


class Encoder(nn.Module):
    """N layers, each with its own weights: (batch, src, d_model) in and out."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.norm = nn.LayerNorm(config.d_model) if config.pre_norm else nn.Identity()

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        for layer in self.layers:
            x = layer(x, attend)
        return self.norm(x)
