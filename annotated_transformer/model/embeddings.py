import math

import torch
from torch import Tensor, nn

from annotated_transformer.errors import InputError


def sinusoids(length: int, d_model: int) -> Tensor:
    """PE(pos, column) for the first `length` positions, shaped (length, d_model)."""
    pos = torch.arange(length, dtype=torch.float64)[:, None]
    column = torch.arange(d_model, dtype=torch.float64)
    two_i = column - column % 2
    angle = pos / 10000 ** (two_i / d_model)
    return torch.where(column % 2 == 0, angle.sin(), angle.cos()).float()


class SinusoidalPositions(nn.Module):
    """The paper's encoding. The first `rows` are kept ready; later ones are worked out."""

    table: Tensor

    def __init__(self, rows: int, d_model: int) -> None:
        super().__init__()
        self.register_buffer("table", sinusoids(rows, d_model), persistent=False)

    def forward(self, start: int, stop: int) -> Tensor:
        if stop > len(self.table):
            return sinusoids(stop, self.table.size(1))[start:].to(self.table)
        return self.table[start:stop]


class LearnedPositions(nn.Module):
    """One trained vector for each of the first `rows` positions (Table 3, row E)."""

    def __init__(self, rows: int, d_model: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(rows, d_model) * math.sqrt(0.5))

    def forward(self, start: int, stop: int) -> Tensor:
        if stop > len(self.table):
            raise InputError(f"{stop} tokens, but only {len(self.table)} positions were learned")
        return self.table[start:stop]


class Embedding(nn.Module):
    """Dropout(√d_model · E[token] + PE[position])"""

    def __init__(self, vocab_size: int, d_model: int, positions: nn.Module, dropout: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocab_size, d_model) / math.sqrt(d_model))
        self.positions = positions
        self.dropout = nn.Dropout(dropout)

    def forward(self, ids: Tensor, start: int = 0) -> Tensor:
        """(..., length) -> (..., length, d_model). The first token stands at position `start`."""
        x = nn.functional.embedding(ids, self.weight) * math.sqrt(self.weight.size(1))
        return self.dropout(x + self.positions(start, start + ids.size(-1)))
