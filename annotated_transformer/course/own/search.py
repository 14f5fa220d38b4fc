"""Running a reader's beam search, which is written for one sentence, on many at once."""

from collections.abc import Iterator, Mapping, Sequence

import torch

from annotated_transformer.course.exercises.grading import Answer
from annotated_transformer.data.batches import pad
from annotated_transformer.data.subwords import UNK
from annotated_transformer.decoding.greedy import length_limits
from annotated_transformer.model.masks import PAD
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import BOS, EOS

_Words = tuple[str, ...]  # ids, written as text
_TOGETHER = 50  # sentences


class _UnknownError(BaseException):
    """The search has asked for a row of its table that the model has not filled in yet."""


class _Table(Mapping[_Words, dict[str, float]]):
    def __init__(self, source: list[int], limit: int) -> None:
        self.source, self.limit = source, limit
        self.rows: dict[_Words, dict[str, float]] = {}
        self.wanted: _Words = ()

    def __getitem__(self, words: _Words) -> dict[str, float]:
        if words in self.rows:
            return self.rows[words]
        if len(words) >= self.limit:
            return {"EOS": 1.0}
        self.wanted = words
        raise _UnknownError

    def __iter__(self) -> Iterator[_Words]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def _fill(model: Transformer, tables: list[_Table], count: int) -> None:
    """Give each table the `count` likeliest next tokens in the row that it wants."""
    device = model.embedding.weight.device
    source = pad([table.source for table in tables]).to(device)
    target = pad([[BOS, *map(int, table.wanted)] for table in tables]).to(device)
    logits = model(source, target)[range(len(tables)), [len(table.wanted) for table in tables]]
    logits[:, [PAD, BOS, UNK]] = -torch.inf
    best = logits.softmax(dim=-1).topk(min(count, logits.size(1)))
    for table, ids, row in zip(tables, best.indices.tolist(), best.values.tolist(), strict=True):
        pairs = zip(ids, row, strict=True)
        table.rows[table.wanted] = {"EOS" if i == EOS else str(i): p for i, p in pairs if p > 0}


@torch.no_grad()
def search_with(
    my_beam: Answer, model: Transformer, sources: Sequence[list[int]], beam_size: int, alpha: float
) -> list[list[int]]:
    """The ids that `my_beam` finds for each source, on a table of the model's probabilities.

    A search that asks for a new row is stopped. The model fills in such rows for many sentences
    in one forward pass, and the searches begin again, which costs little beside that pass.
    """
    limits = length_limits(model, pad(list(sources))).tolist()
    tables = [_Table(*each) for each in zip(sources, limits, strict=True)]
    found: list[list[int]] = [[] for _ in sources]
    order = sorted(range(len(sources)), key=lambda i: len(sources[i]))
    for start in range(0, len(order), _TOGETHER):
        waiting = order[start : start + _TOGETHER]
        while waiting:
            _fill(model, [tables[i] for i in waiting], beam_size)
            searching, waiting = waiting, []
            for i in searching:
                try:
                    found[i] = [int(word) for word in my_beam(tables[i], beam_size, alpha)]
                except _UnknownError:
                    waiting.append(i)
    return found
