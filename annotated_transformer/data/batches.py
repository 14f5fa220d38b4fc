from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from annotated_transformer.model.masks import PAD
from annotated_transformer.training.learning import Batch, make_batch

Integers = NDArray[np.integer[Any]]


class Sentences:
    """Many sentences end to end in one array, which may be a file mapped into memory."""

    def __init__(self, tokens: Integers, lengths: Integers) -> None:
        self.tokens, self.lengths = tokens, lengths
        self.starts = np.cumsum(lengths, dtype=np.int64) - lengths

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        tokens = np.fromiter(chain.from_iterable(sentences), np.int32)
        return cls(tokens, np.fromiter(map(len, sentences), np.int32))

    def padded(self, rows: Integers) -> Tensor:
        """The sentences numbered `rows`, as (rows, longest)."""
        position = np.arange(self.lengths[rows].max())
        real = position < self.lengths[rows, None]
        ids = np.full(real.shape, PAD, np.int64)
        ids[real] = self.tokens[(self.starts[rows, None] + position)[real]]
        return torch.from_numpy(ids)


def cut_by_tokens(rows: Integers, lengths: Integers, tokens: int) -> list[Integers]:
    """Cut `rows`, sorted by length, into runs of at most `tokens` tokens, padding included."""
    runs, start = [], 0
    while start < len(rows):
        rest = rows[start:]
        size = bisect_right(range(len(rest)), tokens, key=lambda i: (i + 1) * int(lengths[rest[i]]))
        runs.append(rest[: max(size, 1)])  # a sentence that is too long goes alone
        start += len(runs[-1])
    return runs


class Pairs:
    """Both sides of a corpus, as ids."""

    def __init__(self, source: Sentences, target: Sentences) -> None:
        self.source, self.target = source, target
        self.lengths = np.maximum(source.lengths, target.lengths)

    def batch(self, rows: Integers) -> Batch:
        return make_batch(self.source.padded(rows), self.target.padded(rows))

    def epoch(self, tokens: int, seed: int, number: int) -> list[Integers]:
        """The rows of each batch of one pass over the data. Every pass has as many batches."""
        random = np.random.default_rng([seed, number])
        rows = random.permutation(len(self.lengths))
        longest = self.lengths[rows]
        lean = (self.source.lengths - self.target.lengths)[rows]
        rows = rows[np.lexsort((np.where(longest % 2, lean, -lean), longest))]
        batches = cut_by_tokens(rows, self.lengths, tokens)
        return [batches[i] for i in random.permutation(len(batches))]

    def stream(self, tokens: int, seed: int, start: int = 0) -> Iterator[Integers]:
        """Epoch after epoch without end, leaving out the first `start` batches."""
        first, skip = divmod(start, len(self.epoch(tokens, seed, 0)))
        for number in count(first):
            yield from self.epoch(tokens, seed, number)[skip if number == first else 0 :]
