"""The kind of translator that the paper replaced, for the chapter that races the two."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from annotated_transformer.model.attention import attention
from annotated_transformer.model.masks import PAD

Read = tuple[Tensor, Tensor, Tensor]  # a state for each token, their mask, and a summary


class Recurrent(nn.Module):
    """A GRU reads the source both ways, and another writes the target."""

    def __init__(self, vocab_size: int, d: int, dropout: float, attends: bool) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(vocab_size, d) / d**0.5)
        self.reader = nn.GRU(d, d, batch_first=True, bidirectional=True)
        self.writer = nn.GRU(d, d, batch_first=True)
        self.narrow, self.mix = nn.Linear(2 * d, d), nn.Linear(2 * d, d)
        self.norm, self.dropout, self.attends = nn.LayerNorm(d), nn.Dropout(dropout), attends

    def embed(self, ids: Tensor) -> Tensor:
        return self.dropout(nn.functional.embedding(ids, self.table) * self.table.size(1) ** 0.5)

    def encode(self, source: Tensor) -> Read:
        real = source != PAD
        packed = pack_padded_sequence(self.embed(source), real.sum(1), True, False)
        states, ends = self.reader(packed)
        states, _ = pad_packed_sequence(states, True, 0.0, source.size(1))
        return self.narrow(states), real[:, None], self.narrow(torch.cat([*ends], -1))

    def decode(self, target: Tensor, memory: Read) -> Tensor:
        read, mask, summary = memory
        states, _ = self.writer(self.embed(target), summary.tanh()[None])
        if self.attends:  # each state looks back at every token of the source
            seen = attention(states, read, read, mask)
        else:  # each gets the same summary of it
            seen = summary[:, None].expand_as(states)
        return self.norm(self.mix(self.dropout(torch.cat([states, seen], -1))))

    def logits(self, hidden: Tensor) -> Tensor:
        return hidden @ self.table.T
