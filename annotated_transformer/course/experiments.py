"""Small experiments on the synthetic `lab` corpus, with the paper's loss and optimiser."""

import time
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
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.masks import Kernel, literal
from annotated_transformer.model.transformer import Memory, Transformer
from annotated_transformer.training.learning import Batch, paper_adam, smoothed_loss
from annotated_transformer.training.loop import Plan, Progress, Update, fit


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


class Small(Transformer):
    """A small Transformer without dropout, which always attends with `kernel`."""

    def __init__(self, seed: int = 0, kernel: Kernel = literal, **changes: Any) -> None:
        torch.manual_seed(seed)
        config = ModelConfig(len(subwords()), 1, 1, d_model=48, d_ff=96, heads=4, dropout=0.0)
        super().__init__(replace(config, **changes))
        self.kernel = kernel

    def encode(self, source: Tensor, kernel: Kernel = literal) -> Memory:
        return super().encode(source, self.kernel)

    def decode(self, target: Tensor, memory: Memory, kernel: Kernel = literal) -> Tensor:
        return super().decode(target, memory, self.kernel)


def _logits(model: Any, batch: Batch) -> Any:
    hidden = model.decode(batch.target, model.encode(batch.source))
    return model.logits(hidden.flatten(0, 1)[batch.places])


class _Losses:
    """A `Monitor` that keeps the time and the losses, and shows nothing."""

    def __init__(self) -> None:
        self.began, self.losses = time.monotonic(), list[float]()

    def stepped(self, update: Update, loss: Tensor, rate: float) -> float:
        self.losses.append(loss.item())
        return time.monotonic() - self.began

    def validated(self, scores: dict[str, float]) -> None:
        pass

    def may_continue(self) -> bool:
        return True


def train(
    model: Any,
    steps: int,
    data: Pairs | None = None,
    peak: float = 0.01,
    tokens: int = 384,
    warmup: int = 50,
) -> list[float]:
    """Train for `steps`, and return each step's loss."""
    data, optimiser = data or pairs("train"), paper_adam(model.parameters(), fused=True)

    def learn(update: Update, rate: float) -> Tensor:
        (batch,) = update.batches
        loss = smoothed_loss(_logits(model, batch), batch.labels, 0.1) / update.tokens
        optimiser.zero_grad()
        loss.backward()
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
        return loss

    batches = map(data.batch, data.stream(tokens, seed=0))
    updates = (Update([batch], len(batch.labels), 0) for batch in batches)
    plan, monitor = Plan(peak, warmup, steps, decay=0.5), _Losses()
    fit(model, updates, learn, dict, plan, Progress(), monitor)
    return monitor.losses


@torch.no_grad()
def tokens_right(model: Any, data: Pairs | None = None) -> float:
    """The per cent of validation tokens that the model predicts, given the true target."""
    data = data or pairs("valid")
    batch = data.batch(np.arange(len(data.lengths)))
    return 100 * float((_logits(model, batch).argmax(dim=-1) == batch.labels).float().mean())


def sentences_right(model: Any) -> float:
    """The per cent of 200 validation sentences that it translates exactly, on its own."""
    data, rows = pairs("valid"), np.arange(200)
    found = greedy_search(model, data.source.padded(rows), torch.full((200,), 24))
    wanted = map(until_end, data.target.padded(rows).tolist())
    return sum(a == b for a, b in zip(found, wanted, strict=True)) / 2
