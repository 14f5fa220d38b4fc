from functools import partial

import torch
from torch import Tensor

from annotated_transformer.model.kernels import fused, products
from annotated_transformer.model.masks import Attend, Kernel, literal
from annotated_transformer.model.transformer import Transformer


class Cache:
    """The keys and values that one decoder layer has made so far."""

    def __init__(self) -> None:
        self.length = 0
        self.stored: list[Tensor] = []  # keys and values, each (batch, heads, room, d)

    def attend(self, inner: Attend, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Store the new keys and values, then attend to all that are stored."""
        start, self.length = self.length, self.length + k.size(2)
        if not self.stored:
            self.stored = [x.new_empty(*x.shape[:2], 16 * x.size(2), x.size(3)) for x in (k, v)]
        while self.length > self.stored[0].size(2):  # full: double the room
            self.stored = [torch.cat([x, torch.empty_like(x)], dim=2) for x in self.stored]
        keys, values = (x[:, :, : self.length] for x in self.stored)
        keys[:, :, start:], values[:, :, start:] = k, v
        return inner(q, keys, values)


class Stepper:
    """Runs the decoder one position at a time, for several hypotheses of each sentence."""

    def __init__(self, model: Transformer, source: Tensor, kernel: Kernel = literal) -> None:
        self.model, self.kernel, self.position = model, kernel, 0
        keys_values, self.source_mask = model.encode(source, kernel)
        self.source = [(k.contiguous(), v.contiguous()) for k, v in keys_values]
        self.cross = kernel(self.source_mask)
        self.caches = [Cache() for _ in self.source]

    def __call__(self, tokens: Tensor, visible: Tensor) -> Tensor:
        """(batch, hypotheses) -> (batch, hypotheses, d_model).

        `visible` (batch, hypotheses, stored) says which stored tokens, these included, each sees.
        """
        y = self.model.embedding(tokens[..., None], self.position)[:, :, 0]
        self.position += 1
        inner = self.kernel(visible[:, None])
        own = [partial(cache.attend, inner) for cache in self.caches]
        return self.model.decoder(y, self.source, own, self.cross)

    def keep(self, rows: Tensor) -> None:
        """Forget all sentences but those numbered `rows`."""
        self.source = [(k.index_select(0, rows), v.index_select(0, rows)) for k, v in self.source]
        self.source_mask = self.source_mask[rows]
        self.cross = self.kernel(self.source_mask)
        for cache in self.caches:
            cache.stored = [x.index_select(0, rows) for x in cache.stored]
