import math
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from annotated_transformer.decoding.cache import Stepper
from annotated_transformer.decoding.greedy import length_limits, next_log_probs, until_end
from annotated_transformer.model.masks import PAD, Kernel, literal
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import BOS, EOS

_Length = TypeVar("_Length", float, Tensor)


def length_penalty(length: _Length, alpha: float) -> _Length:
    """lp(Y) = ((5 + |Y|) / 6)^α. A finished hypothesis scores log P(Y) / lp(Y)."""
    return ((5 + length) / 6) ** alpha


def top_k(x: Tensor, k: int, group: int = 32) -> tuple[Tensor, Tensor]:
    """`x.topk(k)` for (rows, columns), in two stages: the best k groups, then the best within."""
    groups = x.size(1) // group
    if groups < 4 * k or x.numel() < 2**15:
        return x.topk(k)
    best = x[:, : groups * group].unflatten(1, (group, groups)).amax(dim=1).topk(k).indices
    members = best[:, :, None] + torch.arange(0, groups * group, groups, device=x.device)
    rest = torch.arange(groups * group, x.size(1), device=x.device).expand(len(x), -1)
    columns = torch.cat([members.flatten(1), rest], dim=1)
    values, chosen = x.gather(1, columns).topk(k)
    return values, columns.gather(1, chosen)


class _Beams(NamedTuple):
    """The live hypotheses of the sentences that are still being searched."""

    tokens: Tensor  # (batch, width, length), from BOS on
    log_p: Tensor  # (batch, width)
    visible: Tensor  # (batch, width, stored): the cached tokens that are its own

    def extend(self, next_log_p: Tensor, beam_size: int) -> "_Beams":
        """The best `beam_size` ways to add one token, given (batch, width, vocab_size)."""
        batch, width, vocab_size = next_log_p.shape
        each = min(beam_size, vocab_size)
        gains, words = top_k(next_log_p.flatten(0, 1), each)
        totals = self.log_p[:, :, None] + gains.view(batch, width, each)
        log_p, chosen = totals.flatten(1).topk(min(beam_size, width * each))
        word = words.view(batch, -1).gather(1, chosen)
        parent = torch.arange(batch, device=word.device)[:, None], chosen // each
        itself = torch.eye(word.size(1), dtype=torch.bool, device=word.device).expand(batch, -1, -1)
        tokens = torch.cat([self.tokens[parent], word[:, :, None]], dim=2)
        return _Beams(tokens, log_p, torch.cat([self.visible[parent], itself], dim=2))


class _Finished:
    """The best finished hypothesis of every sentence, and how many have finished."""

    def __init__(self, limits: Tensor) -> None:
        self.tokens = limits.new_full((len(limits), int(limits.max())), PAD)
        self.score = torch.full(limits.shape, -math.inf, device=limits.device)
        self.count = torch.zeros_like(limits)

    def offer(self, rows: Tensor, tokens: Tensor, scores: Tensor) -> None:
        """`scores` (rows, width) is -∞ for the hypotheses that have not just ended."""
        self.count[rows] += scores.isfinite().sum(dim=1)
        score, which = scores.float().max(dim=1)
        better = (score > self.score[rows]).nonzero()[:, 0]
        self.score[rows[better]] = score[better]
        self.tokens[rows[better], : tokens.size(2)] = tokens[better, which[better]]


@torch.inference_mode()
def beam_search(
    model: Transformer,
    source: Tensor,
    beam_size: int = 4,
    alpha: float = 0.6,
    limits: Tensor | None = None,
    kernel: Kernel = literal,
) -> list[list[int]]:
    """The best translation found for each row of `source`, as ids without BOS and EOS."""
    limits = length_limits(model, source) if limits is None else limits
    step, finished = Stepper(model, source, kernel), _Finished(limits)
    rows = torch.arange(len(source), device=source.device)
    start = torch.full_like(source[:, :1, None], BOS)
    beams = _Beams(start, torch.zeros_like(start[:, 0], dtype=torch.float32), start == BOS)
    for length in range(1, int(limits.max()) + 1):
        hidden = step(beams.tokens[:, :, -1], beams.visible)
        beams = beams.extend(next_log_probs(model, hidden), beam_size)
        ended = (beams.tokens[:, :, -1] == EOS) | (limits[:, None] <= length)
        if not ended.any() and not finished.count.any():
            continue
        scores = beams.log_p.where(ended, -math.inf) / length_penalty(float(length), alpha)
        finished.offer(rows, beams.tokens[:, :, 1:], scores)
        beams.log_p.masked_fill_(ended, -math.inf)

        horizon = limits.where(finished.count[rows] < beam_size, length)
        hope = beams.log_p.amax(dim=1) / length_penalty(horizon, alpha)
        alive = hope > finished.score[rows]
        beams.log_p.masked_fill_(~alive[:, None], -math.inf)
        keep = alive.nonzero()[:, 0]
        if len(keep) == 0:
            break
        if len(keep) <= 0.8 * len(rows):  # dropping copies the cache, so wait for several
            step.keep(keep)
            rows, limits, beams = rows[keep], limits[keep], _Beams(*(x[keep] for x in beams))
    return [until_end(row) for row in finished.tokens.tolist()]
