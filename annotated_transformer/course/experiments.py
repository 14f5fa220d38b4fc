"""Small experiments on the synthetic `lab` corpus, with the paper's loss and optimiser."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.data.lab import lab_sentences
from annotated_transformer.data.subwords import Subwords, learn_subwords
from annotated_transformer.decoding.greedy import greedy_search, until_end
from annotated_transformer.model.attention import attention_weights
from annotated_transformer.model.masks import Attend
from annotated_transformer.model.modern import ModernConfig, ModernTransformer
from annotated_transformer.model.multihead import MultiHeadAttention
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import Batch, paper_adam, smoothed_loss
from annotated_transformer.training.loop import Plan


@cache
def subwords() -> Subwords:
    """A vocabulary in which each word of `lab` is one piece."""
    return learn_subwords([text for s in lab_sentences() for text in s[:2]], 1000)


@cache
def pairs(split: str, shortest: int = 0, longest: int = 99) -> Pairs:
    """The pairs whose English has from `shortest` to `longest` words."""
    chosen = [s for s in lab_sentences(split) if shortest <= len(s.english.split()) <= longest]
    english, german, _ = zip(*chosen, strict=True)
    return Pairs(Sentences.of(subwords().encode(english)), Sentences.of(subwords().encode(german)))


def small(seed: int = 0, **changes: Any) -> ModernTransformer:
    """One layer a side, without dropout. Without `changes`, it has the layers of the paper."""
    torch.manual_seed(seed)
    config = ModernConfig(len(subwords()), 1, 1, d_model=48, d_ff=96, heads=4, dropout=0.0)
    return ModernTransformer(replace(config, **changes))


def _logits(model: Transformer, batch: Batch) -> Tensor:
    hidden = model.decode(batch.target, model.encode(batch.source))
    return model.logits(hidden.flatten(0, 1)[batch.places])


def training(
    model: Transformer,
    steps: int,
    peak: float,
    data: Pairs | None = None,
    optimiser: torch.optim.Optimizer | None = None,
    seed: int = 0,
    penalty: Callable[[], Tensor | float] = float,
    tokens: int = 384,
) -> Iterator[int]:
    """Train, and yield the number of each step. The rate falls to 0 over the second half."""
    data, optimiser = data or pairs("train"), optimiser or paper_adam(model.parameters(), True)
    plan = Plan(peak, 50, steps, decay=0.5)
    for step, rows in zip(range(1, steps + 1), data.stream(tokens, seed), strict=False):
        batch = data.batch(rows)
        optimiser.zero_grad()
        loss = smoothed_loss(_logits(model, batch), batch.labels, 0.1) / len(batch.labels)
        (loss + penalty()).backward()
        optimiser.param_groups[0]["lr"] = plan.rate(step, (step - 1) / steps)
        optimiser.step()
        yield step


@torch.no_grad()
def tokens_right(model: Transformer, data: Pairs | None = None) -> float:
    """The per cent of validation tokens that the model predicts, given the true target."""
    data = data or pairs("valid")
    batch = data.batch(np.arange(len(data.lengths)))
    return 100 * float((_logits(model, batch).argmax(dim=-1) == batch.labels).float().mean())


@torch.no_grad()
def validation_loss(model: Transformer, data: Pairs) -> float:
    batches = map(data.batch, data.epoch(2048, 0, 0))
    total = sum(float(smoothed_loss(_logits(model, batch), batch.labels, 0)) for batch in batches)
    return total / int(data.target.lengths.sum())


def sentences_right(model: Transformer) -> float:
    """The per cent of 200 validation sentences that it translates exactly, on its own."""
    data, rows = pairs("valid"), np.arange(200)
    found = greedy_search(model, data.source.padded(rows), torch.full((200,), 24))
    wanted = map(until_end, data.target.padded(rows).tolist())
    return sum(a == b for a, b in zip(found, wanted, strict=True)) / 2


def rescale_queries(model: Transformer, scores: float, start: float) -> None:
    """Multiply every score by `scores` from now on, and each W^Q by `start`, once.

    The queries lose their bias, as T5's have, so that W^Q alone makes them.
    """
    for module in model.modules():
        if isinstance(module, MultiHeadAttention):
            module.w_q.register_parameter("bias", None)
            module.w_q.weight.data *= start
            module.w_q.register_forward_hook(lambda module, inputs, q: q * scores)


@torch.no_grad()
def saturation(model: Transformer) -> float:
    """The largest weight of a typical query: the median over 100 sentences and all heads."""
    largest = []

    def kernel(mask: Tensor) -> Attend:
        def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            weights = attention_weights(q, k, mask)
            largest.append(weights.amax(dim=-1).flatten())
            return weights @ v

        return attend

    batch = pairs("valid").batch(np.arange(100))
    model(batch.source, batch.target, kernel)
    return float(torch.cat(largest).median())
