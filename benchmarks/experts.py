"""A small translator on Multi30k: dense, with a mixture of experts, and dense but as large."""

from functools import partial
from typing import Any

import annotated_transformer as at
from annotated_transformer.course import experiments
from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.today.experts import use_experts
from benchmarks.study import Study
from benchmarks.training import encoded

STEPS, EVERY, D_FF, EXPERTS, CHOSEN = 2000, 200, 128, 8, 2
CONDITIONS = ["dense", "experts", "experts, unbalanced", "dense, as many weights"]


def train(
    data: tuple[int, Pairs, Pairs], condition: str, rate: float, seed: int, steps: int = STEPS
) -> dict[str, Any]:
    (size, pairs, valid), wide = data, EXPERTS // CHOSEN if "as many" in condition else 1
    sizes = {"encoder_layers": 2, "decoder_layers": 2, "d_model": 64, "d_ff": wide * D_FF}
    model = experiments.small(seed, vocab_size=size, **sizes)
    mixtures = use_experts(model, EXPERTS, CHOSEN) if "experts" in condition else []

    def penalty() -> Any:
        return 0.1 * (condition == "experts") * sum(mixture.imbalance for mixture in mixtures)

    losses = []
    for step in experiments.training(model, steps, rate, pairs, None, seed, penalty, tokens=1024):
        busiest = max((float(mixture.load.max()) for mixture in mixtures), default=1.0)
        if step % EVERY == 0 or step == steps:
            losses.append(round(experiments.validation_loss(model, valid), 4))
    return {
        "score": -losses[-1],
        "valid_loss": losses[-1],
        "losses": losses,
        "busiest": round(busiest, 3),  # the largest load in any layer, at the last step
        "parameters": sum(weight.numel() for weight in model.parameters()),
    }


def prepared(name: str, vocab_size: int) -> tuple[int, Pairs, Pairs]:
    subwords, pairs = encoded(at.read_corpus(name), vocab_size)
    sides = zip(*at.read_corpus(f"{name}:valid"), strict=True)
    return len(subwords), pairs, Pairs(*(Sentences.of(subwords.encode(side)) for side in sides))


if __name__ == "__main__":
    study, data = Study("experts", "experts", steps=STEPS, every=EVERY), prepared("multi30k", 2000)
    for condition in CONDITIONS:
        study.tune(condition, partial(train, data, condition), 0.004)
