from torch import Tensor, nn

from annotated_transformer.model.masks import Attend


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(batch, length, heads * d) -> (batch, heads, length, d)"""
    return x.unflatten(-1, (heads, -1)).transpose(-3, -2)


def join_heads(x: Tensor) -> Tensor:
    """(batch, heads, length, d) -> (batch, length, heads * d)"""
    return x.transpose(-3, -2).flatten(-2)


KeysValues = tuple[Tensor, Tensor]


class MultiHeadAttention(nn.Module):
    """Concat(head_1, ..., head_h) W^O, with all heads' projections side by side."""

    def __init__(self, d_model: int, heads: int, d_k: int, d_v: int) -> None:
        super().__init__()
        self.heads = heads
        self.w_q = nn.Linear(d_model, heads * d_k)
        self.w_k = nn.Linear(d_model, heads * d_k)
        self.w_v = nn.Linear(d_model, heads * d_v)
        self.w_o = nn.Linear(heads * d_v, d_model)

    def keys_values(self, x: Tensor) -> KeysValues:
        """Project the tokens that will be looked at."""
        return split_heads(self.w_k(x), self.heads), split_heads(self.w_v(x), self.heads)

    def forward(self, x: Tensor, attend: Attend, other: KeysValues | None = None) -> Tensor:
        """Let the tokens of `x` look at `other`, or at one another if there is no `other`."""
        q = split_heads(self.w_q(x), self.heads)  # (batch, heads, queries, d_k)
        k, v = other or self.keys_values(x)  # (batch, heads, keys, d_k or d_v)
        return self.w_o(join_heads(attend(q, k, v)))  # (batch, queries, d_model)
