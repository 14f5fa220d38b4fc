"""The numbers of each figure. Its script and its still picture both start from these."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from annotated_transformer.course import example
from annotated_transformer.course.beam_example import NEXT
from annotated_transformer.decoding.beam import length_penalty

Numbers = dict[str, Any]  # whatever JSON can hold

SIZES = [2**power for power in range(9)]  # the values of d_k
D_MODEL = 8
ALPHA = 0.6  # the paper's


def random_vectors() -> tuple[Tensor, Tensor]:
    """Ten draws of a query and eight keys. A smaller d_k takes the first numbers of each."""
    generator = torch.Generator().manual_seed(8)  # its first draw has a typical spread
    vectors = torch.randn(10, 9, max(SIZES), generator=generator)
    return vectors[:, :1], vectors[:, 1:]


def scale() -> Numbers:
    q, k = random_vectors()
    products = torch.cat([q[..., :d_k] @ k[..., :d_k].mT for d_k in SIZES], dim=1)
    rounded = products.double().round(decimals=4)
    return {"sizes": SIZES, "start": SIZES.index(64), "products": rounded.tolist()}


def positions() -> Numbers:
    wavelengths = [2 * math.pi * 10000 ** (two_i / D_MODEL) for two_i in range(0, D_MODEL, 2)]
    return {"start": 2, "last": 60, "wavelengths": wavelengths}


def query() -> Numbers:
    return {
        "tokens": example.SOURCE,
        "keys": example.K.tolist(),
        "values": example.V.tolist(),
        "start": example.Q[0].tolist(),
    }


class Candidate(NamedTuple):
    words: tuple[str, ...]
    p: float  # of its last word
    log_p: float  # of all its words
    fate: str = "dropped"  # or "kept", or "finished"
    x: float = 0.5  # its place in its row of the tree, from 0 to 1


def _places(count: int, parents: list[Candidate]) -> list[float]:
    """Side by side, and as nearly under their parents as there is room for."""
    each = 1 / max(count, 5)
    middle = sum(parent.x for parent in parents) / len(parents)
    left = min(max(middle - count * each / 2, 0), 1 - count * each)
    return [left + (i + 0.5) * each for i in range(count)]


def search(beam_size: int) -> list[list[Candidate]]:
    """Every step's candidates, in the order of their parents. It stops as the chapter's does."""
    steps, beam = [], [Candidate((), 1.0, 0.0)]
    scores: list[float] = []
    while beam:
        made = [
            Candidate((*parent.words, word), p, parent.log_p + math.log(p))
            for parent in beam
            for word, p in NEXT[parent.words].items()
        ]
        best = sorted(made, key=lambda candidate: -candidate.log_p)[:beam_size]
        for i, (candidate, x) in enumerate(zip(made, _places(len(made), beam), strict=True)):
            fate = "finished" if candidate.words[-1] == "EOS" else "kept"
            made[i] = candidate._replace(fate=fate if candidate in best else "dropped", x=x)
        steps.append(made)
        beam = [candidate for candidate in made if candidate.fate == "kept"]
        lp = length_penalty(float(len(steps)), ALPHA)
        scores += [candidate.log_p / lp for candidate in made if candidate.fate == "finished"]
        if len(scores) >= beam_size and all(max(scores) >= kept.log_p / lp for kept in beam):
            break
    return steps


def beam() -> Numbers:
    searches = [
        [[candidate._asdict() for candidate in step] for step in search(size)] for size in (1, 2, 3)
    ]
    lengths = range(max(map(len, searches)) + 1)
    penalties = [length_penalty(float(length), ALPHA) for length in lengths]
    return {"searches": searches, "start": 2, "alpha": ALPHA, "penalties": penalties}


STAGES = {
    "encoder_self": "encoder.layers.0.self_attention",
    "encoder_feed": "encoder.layers.0.feed_forward",
    "decoder_self": "decoder.layers.0.self_attention",
    "decoder_cross": "decoder.layers.0.cross_attention",
    "decoder_feed": "decoder.layers.0.feed_forward",
}


def whole_pass() -> Numbers:
    """Only what is given. The script works out the rest."""
    model = example.model()
    weights = {
        f"{stage}.{name}": linear.get_parameter("weight").T.tolist()
        for stage, path in STAGES.items()
        for name, linear in model.get_submodule(path).named_children()
    }
    sentences = {"source": example.SOURCE, "target": example.TARGET}
    sentences["labels"] = [*example.TARGET[1:], "EOS"]
    return {
        "vocabulary": example.WORDS,
        "positions": model.embedding.positions(0, len(example.TARGET)).tolist(),
        "weights": weights | {"input.table": example.E.tolist()},
    } | {name: [*map(example.WORDS.index, words)] for name, words in sentences.items()}
