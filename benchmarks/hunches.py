"""The scale, the positions and the causal mask, each tested on the synthetic `lab` corpus.

A rate is scored by the mean of its validation curve, so one that learns sooner wins a tie.
"""

import argparse
import math
from collections.abc import Iterator
from functools import partial
from statistics import mean
from typing import Any

import torch

from annotated_transformer.course import experiments
from annotated_transformer.course.experiments import pairs, small, tokens_right, training
from annotated_transformer.data.batches import Pairs
from annotated_transformer.model.masks import literal
from annotated_transformer.model.modern import NoPositions
from annotated_transformer.model.transformer import Transformer
from benchmarks.study import Study

STEPS, EVERY = 2000, 100
SHORT = 11  # words
SPANS = [(3, 6), (7, 9), (10, 11), (12, 13), (14, 19)]
SCALES = [
    "d_k 4, scaled", "d_k 4, unscaled", "d_k 128, scaled", "d_k 128, unscaled",
    "d_k 128, unscaled, shrunk", "d_k 128, scaled, Adafactor",
    "d_k 128, unscaled, shrunk, Adafactor",
]  # fmt: skip
POSITIONS = ["none", "sinusoids", "learned", "RoPE", "sinusoids, all", "learned, all"]


def followed(
    model: Transformer, steps: Iterator[int], valid: Pairs | None = None
) -> dict[str, Any]:
    right = [round(tokens_right(model, valid), 2) for step in steps if step % EVERY == 0]
    return {"score": round(mean(right), 2), "right": right}


def scale(condition: str, rate: float, seed: int, steps: int = STEPS) -> dict[str, Any]:
    size, *words = condition.split(", ")
    root = math.sqrt(d_k := int(size.split()[1]))
    model = small(seed, heads=2, d_k=d_k)
    experiments.rescale_queries(
        model, root if "unscaled" in words else 1, 1 / root if "shrunk" in words else 1
    )
    optimiser = torch.optim.Adafactor(model.parameters()) if "Adafactor" in words else None
    before = experiments.saturation(model)
    found = followed(model, training(model, steps, rate, None, optimiser, seed))
    return found | {"saturation": [round(x, 3) for x in (before, experiments.saturation(model))]}


def positions(condition: str, rate: float, seed: int, steps: int = STEPS) -> dict[str, Any]:
    kind, _, everything = condition.partition(", ")
    model = small(seed, learned_positions=kind == "learned", rotary=kind == "RoPE")
    if kind == "none":
        model.embedding.positions = NoPositions()
    train, valid = (pairs(split, 0, 99 if everything else SHORT) for split in ("train", "valid"))
    found = followed(model, training(model, steps, rate, train, seed=seed), valid)
    return found | {"by_length": [round(tokens_right(model, pairs("test", *s)), 2) for s in SPANS]}


def mask(condition: str, rate: float, seed: int, steps: int = STEPS) -> dict[str, Any]:
    model: Any = small(seed)
    if condition == "no causal mask":  # the mask's last row hides only padding
        model.decode = partial(model.decode, kernel=lambda mask: literal(mask[..., -1:, :]))
    found = followed(model, training(model, steps, rate, seed=seed))
    return found | {"sentences_right": experiments.sentences_right(model)}


STUDIES = {
    "scale": (scale, SCALES),
    "positions": (positions, POSITIONS),
    "mask": (mask, ["causal mask", "no causal mask"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    train, conditions = STUDIES[name := parser.parse_args().study]
    study = Study(name, f"hunches {name}", steps=STEPS, every=EVERY, spans=SPANS)
    for condition in conditions:
        study.tune(condition, partial(train, condition), 0.064 if "Adaf" in condition else 0.008)
