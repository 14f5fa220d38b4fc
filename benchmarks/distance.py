"""Does a short path make a distant word easier to use?

A sentence is one of eight subjects, then filler, and then the verb that goes with that subject.
Only the verb is scored. Every batch is new, so the share right in training is a fair test.
"""

from collections.abc import Callable
from functools import partial
from statistics import mean
from typing import Any

import torch
from torch import Tensor, nn

from annotated_transformer.model.embeddings import Embedding, SinusoidalPositions
from annotated_transformer.model.encoder import Encoder, ModelConfig
from annotated_transformer.model.masks import causal_mask
from annotated_transformer.training.learning import paper_adam
from benchmarks.study import Study

STEPS, EVERY, WARMUP, BATCH, D, SUBJECTS, FILLERS = 2000, 10, 20, 32, 48, 8, 20


class Windowed(nn.Module):
    """Four layers, in which a token sees itself and the `window` tokens before it."""

    def __init__(self, window: int) -> None:
        super().__init__()
        self.embedding = Embedding(SUBJECTS + FILLERS, D, SinusoidalPositions(64, D), 0.0)
        self.stack, self.window = Encoder(ModelConfig(0, 4, 0, D, 2 * D, 4, dropout=0.0)), window

    def forward(self, ids: Tensor) -> Tensor:
        mask = causal_mask(ids.size(1)).triu(-self.window)
        hidden: Tensor = self.stack(self.embedding(ids), mask)
        return hidden[:, -1]


class Gated(nn.Module):
    """A GRU. Its gate starts out keeping half of the state at each word, or else 99%."""

    def __init__(self, keeps: bool) -> None:
        super().__init__()
        self.embedding, self.gru = (
            nn.Embedding(SUBJECTS + FILLERS, D),
            nn.GRU(D, D, batch_first=True),
        )
        if keeps:
            self.gru.get_parameter("bias_hh_l0").data[D : 2 * D] = 5

    def forward(self, ids: Tensor) -> Tensor:
        hidden: Tensor = self.gru(self.embedding(ids))[0]
        return hidden[:, -1]


ENTRANTS: dict[str, tuple[Callable[[], nn.Module], int]] = {  # the model, and the gap
    "attention, path 1": (partial(Windowed, 40), 40),
    "attention, path 2": (partial(Windowed, 24), 40),
    "attention, path 4": (partial(Windowed, 12), 40),
    "GRU, path 5": (partial(Gated, False), 5),
    "GRU, path 40": (partial(Gated, False), 40),
    "GRU that keeps, path 40": (partial(Gated, True), 40),
}


def sentences(count: int, gap: int) -> Tensor:
    """(count, 1 + gap). The verb to be written has the number of the subject."""
    filler = torch.randint(SUBJECTS, SUBJECTS + FILLERS, (count, gap))
    return torch.cat([torch.randint(SUBJECTS, (count, 1)), filler], dim=1)


@torch.no_grad()
def signal(model: nn.Module, gap: int) -> float:
    """How far the last state moves, as a share of its length, when the subject is replaced."""
    read = sentences(100, gap)
    other = torch.cat([(read[:, :1] + 1) % SUBJECTS, read[:, 1:]], dim=1)
    return float((model(other) - model(read)).norm() / model(read).norm())


def train(who: str, rate: float, seed: int, steps: int = STEPS) -> dict[str, Any]:
    """It stops once 20 batches in a row are all right. Fewer mistakes on the way score higher."""
    torch.manual_seed(seed)
    make, gap = ENTRANTS[who]
    at_first = signal((stack := make()).double(), gap)
    model = nn.Sequential(stack.float(), nn.Linear(D, SUBJECTS))
    optimiser, right = paper_adam(model.parameters()), list[float]()
    while len(right) < steps and right[-20:] != [100] * 20:
        logits = model(read := sentences(BATCH, gap))
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, read[:, 0]).backward()
        optimiser.param_groups[0]["lr"] = rate * min(1, (len(right) + 1) / WARMUP)
        optimiser.step()
        right.append(100 * float((logits.argmax(-1) == read[:, 0]).float().mean()))
    return {
        "score": round(-sum(100 - x for x in right) * BATCH / 100),
        "solved_at": len(right) - 20 if right[-20:] == [100] * 20 else None,
        "signal": float(f"{at_first:.3g}"),
        "right": [round(mean(right[i : i + EVERY])) for i in range(0, len(right), EVERY)],
    }


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # a faded gradient is otherwise very slow to multiply
    study = Study("distance", "distance", steps=STEPS, every=EVERY, batch=BATCH)
    for who in ENTRANTS:
        study.tune(who, partial(train, who), 0.004)
