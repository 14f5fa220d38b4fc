import math
from collections.abc import Sequence
from itertools import takewhile

import torch
from torch import Tensor

from annotated_transformer.data.subwords import UNK
from annotated_transformer.model.masks import PAD
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import BOS, EOS


def next_log_probs(model: Transformer, hidden: Tensor) -> Tensor:
    """log P(next token), (..., vocab_size). No translation holds PAD, BOS or UNK."""
    logits = model.logits(hidden)
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    for never in (PAD, BOS, UNK):
        logits[..., never] = -math.inf
    return torch.log_softmax(logits, dim=-1, out=logits)


def length_limits(model: Transformer, source: Tensor) -> Tensor:
    """The most tokens to write for each source: its length + 50, or twice its length if more."""
    length = (source != PAD).sum(dim=1)
    limits = length + length.clamp(min=50)
    return limits.clamp(max=model.config.positions) if model.config.learned_positions else limits


def until_end(ids: Sequence[int]) -> list[int]:
    """The ids before the first EOS or PAD."""
    return list(takewhile(lambda token: token not in (EOS, PAD), ids))


@torch.inference_mode()
def greedy_search(
    model: Transformer, source: Tensor, limits: Tensor | None = None
) -> list[list[int]]:
    """Write the likeliest token, again and again, running the decoder on the whole prefix."""
    limits = length_limits(model, source) if limits is None else limits
    memory = model.encode(source)
    target = torch.full_like(source[:, :1], BOS)
    done = torch.zeros_like(limits, dtype=torch.bool)
    while not done.all():
        token = next_log_probs(model, model.decode(target, memory)[:, -1]).argmax(dim=-1)
        done_now = (token == EOS) | (limits <= target.size(1))
        target = torch.cat([target, token.masked_fill(done, PAD)[:, None]], dim=1)
        done |= done_now
    return [until_end(row) for row in target[:, 1:].tolist()]
