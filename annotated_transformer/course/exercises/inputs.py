"""The exercises of the chapters on sentences, tokens and positions."""

import math
from itertools import combinations

import torch

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped
from annotated_transformer.course.i18n import tr
from annotated_transformer.model.embeddings import sinusoids


def check_sentence_log_prob(answer: Answer) -> None:
    mistakes = {
        "that is the probability; take its logarithm": 0.1,
        "that is a mean; a sentence has the sum": math.log(0.1) / 2,
    }
    same(answer([0.5, 0.2]), math.log(0.1), "[0.5, 0.2]", mistakes)
    try:
        long = answer([0.1] * 400)
    except ValueError:
        long = -math.inf
    same(
        long,
        400 * math.log(0.1),
        "400 tokens",
        {"for 400 tokens the product rounds to 0; add logarithms instead": -math.inf},
    )


def check_make_vocabulary(answer: Answer) -> None:
    special = {"PAD": 0, "BOS": 1, "EOS": 2}
    for text in ("the dog sleeps", "the dog sees the cat"):
        ids = answer(text)
        if not isinstance(ids, dict):
            raise WrongAnswerError(tr("expected a dictionary, but got {ids}", ids=repr(ids)))
        if missing := [token for token in (*special, *text.split()) if token not in ids]:
            raise WrongAnswerError(
                tr("for {text}, {word} has no id", text=repr(text), word=repr(missing[0]))
            )
        for a, b in combinations(ids, 2):
            if ids[a] == ids[b]:
                raise WrongAnswerError(
                    tr(
                        "for {text}, {a} and {b} both get the id {id}, so a model could not tell "
                        "them apart",
                        text=repr(text),
                        a=repr(a),
                        b=repr(b),
                        id=ids[a],
                    )
                )
        if not special.items() <= ids.items():
            raise WrongAnswerError("PAD, BOS and EOS must keep the ids 0, 1 and 2")
        if unused := set(range(len(ids))) - set(ids.values()):
            raise WrongAnswerError(
                tr(
                    "for {text}, no token has the id {id}, so that row would be wasted",
                    text=repr(text),
                    id=min(unused),
                )
            )


def check_my_embed(answer: Answer) -> None:
    ids = torch.tensor([[3, 4, 5], [8, 3, 3]])
    for d_model in (4, 6):
        table = torch.randn(9, d_model)
        rows = table[ids]
        mistakes = {
            "those are the right rows, but they are not multiplied by √d_model": rows,
            "multiply by the root of d_model, not by d_model": rows * d_model,
            "multiply by √d_model, do not divide": rows / math.sqrt(d_model),
            "d_model is the number of the table's columns, not of its rows": rows * 3,
        }
        case = tr("ids of shape (2, 3) and a table of shape (9, {d_model})", d_model=d_model)
        same(answer(ids, table), rows * math.sqrt(d_model), case, mistakes)


def check_my_sinusoids(answer: Answer) -> None:
    right, steep = sinusoids(7, 8), torch.arange(7.0)[:, None] / 100 ** torch.arange(4)
    angle = torch.arange(7.0)[:, None] / 10000 ** (torch.arange(8) / 8)
    mistakes = {
        "all sines come before all cosines; the paper interleaves them": torch.cat(
            [right[:, 0::2], right[:, 1::2]], dim=1
        ),
        "dimensions 2i and 2i + 1 must share one frequency": torch.where(
            torch.arange(8) % 2 == 0, angle.sin(), angle.cos()
        ),
        "the exponent is doubled: an `i` that goes up in steps of 2 is already 2i": torch.stack(
            [steep.sin(), steep.cos()], dim=-1
        ).flatten(1),
        "the exponent is 2i / d_model, and its 2 is missing": sinusoids(7, 16)[:, :8],
        "positions count from 0": sinusoids(8, 8)[1:],
        "the even dimensions hold the sines, and the odd ones the cosines": right[
            :, torch.arange(8) ^ 1
        ],
    }
    same(answer(7, 8), right, "length 7 and d_model 8", mistakes)
    same(answer(3, 4), sinusoids(3, 4), "length 3 and d_model 4")


def check_add_positions(answer: Answer) -> None:
    table = sinusoids(10, 4)
    for batch, length in [(2, 3), (3, 3), (1, 5)]:
        x, case = (
            torch.randn(batch, length, 4),
            tr("x of shape ({batch}, {length}, 4)", batch=batch, length=length),
        )
        added = shaped(answer(x, table), x, case) - x
        if added[0, 0].allclose(added[0, 1], atol=1e-5):
            raise WrongAnswerError(
                "the first and second tokens of a sentence had the same vector added to them, "
                "so nothing says which came first"
            )
        same(x + added, x + table[:length], case)


def check_my_input(answer: Answer) -> None:
    for batch, length, d_model in [(3, 3, 4), (2, 5, 6)]:
        ids, table = torch.randint(9, (batch, length)), torch.randn(9, d_model)
        rows, positions, root = table[ids], sinusoids(length, d_model), math.sqrt(d_model)
        mistakes = {
            "the positions are not added": rows * root,
            "the tokens are not scaled; `my_embed` does that": rows + positions,
            "the tokens are scaled twice; `my_embed` has already done it": rows * d_model
            + positions,
            "only the tokens are scaled, not the positions": (rows + positions) * root,
            "the positions are added, not multiplied": rows * root * positions,
        }
        case = tr(
            "ids of shape ({batch}, {length}) and d_model {d_model}",
            batch=batch,
            length=length,
            d_model=d_model,
        )
        same(answer(ids, table), rows * root + positions, case, mistakes)


def check_turn(answer: Answer) -> None:
    a, b, cos, sin = 2.0, 1.0, math.cos(0.5), math.sin(0.5)
    first = a * cos - b * sin
    mistakes = {
        "that turns clockwise: swap the signs of the sines": [a * cos + b * sin, b * cos - a * sin],
        "the second number needs the old a, not the new one": [first, first * sin + b * cos],
    }
    wanted = torch.tensor([first, a * sin + b * cos])
    same(answer(a, b, 0.5), wanted, "(2, 1) and an angle of 0.5", mistakes)
