"""The kind of translator that the paper replaced, for the chapter that races the two.

It is laid out after Wu et al. (2016), with the layer norms of Chen et al. (2018).
"""

import torch
from torch import Tensor, nn

from annotated_transformer.model.attention import attention
from annotated_transformer.model.encoder import AddNorm, ModelConfig
from annotated_transformer.model.masks import PAD, Kernel, literal, padding_mask
from annotated_transformer.model.modern import NoPositions
from annotated_transformer.model.transformer import Memory, Transformer


class _BothWays(nn.Module):
    """One LSTM reads from the left, and another from the right."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        d = config.d_model
        self.forwards, self.backwards = (nn.LSTM(d, d, batch_first=True) for _ in range(2))
        self.mix, self.around = nn.Linear(2 * d, d), AddNorm(config)

    def forward(self, x: Tensor, mirror: Tensor) -> Tensor:
        def read(x: Tensor) -> Tensor:
            backwards = self.backwards(x.gather(1, mirror))[0].gather(1, mirror)
            return self.mix(torch.cat([self.forwards(x)[0], backwards], dim=-1))

        return self.around(x, read)


class _Writer(nn.Module):
    """An LSTM, whose states attend to the source, and another that reads what they found."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        d = config.d_model
        self.first = nn.LSTM(d, d, batch_first=True)
        self.second = nn.LSTM(2 * d, d, batch_first=True)
        self.w_q, self.w_k, self.w_v = (nn.Linear(d, d) for _ in range(3))
        self.around_first, self.around_second = AddNorm(config), AddNorm(config)

    def forward(self, y: Tensor, encoded: Tensor, mask: Tensor) -> Tensor:
        y = self.around_first(y, lambda y: self.first(y)[0])
        found = attention(self.w_q(y), self.w_k(encoded), self.w_v(encoded), mask[:, 0])
        both = torch.cat([y, found], dim=-1)
        return self.around_second(y, lambda _: found + self.second(both)[0])


class Recurrent(Transformer):
    """LSTMs with attention. It keeps a Transformer's embedding, its loss and its search."""

    use_cache = False

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        del self.encoder, self.decoder
        self.embedding.positions = NoPositions()
        self.readers = nn.ModuleList(_BothWays(config) for _ in range(2))
        self.writer = _Writer(config)

    def encode(self, source: Tensor, kernel: Kernel = literal) -> Memory:
        x, lengths = self.embedding(source), (source != PAD).sum(dim=1, keepdim=True)
        place = torch.arange(source.size(1), device=source.device)
        mirror = torch.where(place < lengths, lengths - 1 - place, place)  # padding stays last
        for reader in self.readers:
            x = reader(x, mirror[..., None].expand_as(x))
        return Memory(x, padding_mask(source))

    def decode(self, target: Tensor, memory: Memory, kernel: Kernel = literal) -> Tensor:
        return self.writer(self.embedding(target), *memory)
