"""The exercises of the chapters on speed, and on the changes to the recipe."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped
from annotated_transformer.course.i18n import tr


def check_mask_to_bias(answer: Answer) -> None:
    mask, scores = torch.ones(4, 4, dtype=torch.bool).tril(), torch.randn(4, 4)
    weights = (scores + shaped(answer(mask), mask, "a 4 × 4 mask")).softmax(-1)
    if not weights.isfinite().all():
        raise WrongAnswerError(
            "the weights are NaN: 0 times infinity is NaN, as is a row that is all -∞"
        )
    if weights[0, 1] > 1e-6:
        raise WrongAnswerError(
            tr(
                "row 0 can still see position 1, with weight {weight}",
                weight=f"{weights[0, 1]:.2f}",
            )
        )
    same(weights, scores.masked_fill(~mask, -math.inf).softmax(-1), "the weights under your bias")


def check_my_dropout(answer: Answer) -> None:
    x = torch.full((200, 200), 2.0)
    y = shaped(answer(x, 0.25), x, "a 200 × 200 input")
    if abs((dropped := (y == 0).float().mean().item()) - 0.25) > 0.02:
        raise WrongAnswerError(
            tr("with p = 0.25, {dropped} of the numbers were dropped", dropped=f"{dropped:.0%}")
        )
    mistakes = {
        "the survivors are not scaled up, so the mean falls": 2.0,
        "divide by 1 - p, not by p": 8.0,
    }
    same(y.max(), 2 / 0.75, "a 2 that survives", mistakes)


def check_next_scale(answer: Answer) -> None:
    same(answer(1024.0, torch.tensor([1.0, -3.0])), 1024, "a finite gradient")
    for bad in (math.inf, -math.inf, math.nan):
        mistakes = {
            tr("one {bad} in the gradient went unnoticed", bad=bad): 1024,
            "an overflow needs a smaller scale": 2048,
        }
        same(
            answer(1024.0, torch.tensor([1.0, bad])),
            512,
            tr("a gradient with {bad}", bad=bad),
            mistakes,
        )


def check_exactly_orthogonal(answer: Answer) -> None:
    g = torch.randn(3, 5)
    strengths, directions = torch.linalg.eigh(g @ g.T)
    mistakes = {
        "that scales all singular values alike; they must each become 1": g / g.norm(),
        "leave Σ out of the product": g,
    }
    same(answer(g), directions / strengths.sqrt() @ directions.T @ g, "a 3 × 5 matrix", mistakes)


def check_two_way_kl(answer: Answer) -> None:
    z, other = torch.randn(2, 6)
    a, b = z.log_softmax(-1), other.log_softmax(-1)
    forth, back = (F.kl_div(x, y, reduction="sum", log_target=True) for x, y in [(b, a), (a, b)])
    mistakes = {
        "that is one direction; add the other": forth,
        "that is one direction; add the first": back,
        "add the two, do not average": (forth + back) / 2,
    }
    same(answer(z, other), forth + back, "six logits", mistakes)


def check_overall_gain(answer: Answer) -> None:
    for share, gain in [(0.6, 4.0), (0.2, 10.0)]:
        time = 1 - share + share / gain
        mistakes = {
            "that is the new time; the gain is its inverse": time,
            "average the times, not the speeds": 1 - share + share * gain,
        }
        same(
            answer(share, gain),
            1 / time,
            tr("a share of {share}, {gain} times as fast", share=share, gain=gain),
            mistakes,
        )


def check_product_seconds(answer: Answer) -> None:
    mistakes = {
        "fetching and computing overlap, so take the longer and not the sum": 30.8,
        "that is the arithmetic alone, and here the bytes take longer": 6.0,
        "a float32 has 4 bytes": 6.2,
    }
    same(answer(2, 3, 5, 10, 5), 24.8, "a slow memory", mistakes)
    mistakes = {"a multiplication and an addition make 2 FLOPs": 30.0}
    same(answer(2, 3, 5, 1, 100), 60.0, "a fast memory", mistakes)


def check_throughput(answer: Answer) -> None:
    mistakes = {
        "that is the passes a second, and each writes a token for every text": 100.0,
        "each text has a cache of its own": 375.0,
        "the texts share the weights": 125.0,
    }
    same(answer(3, 14, 2, 2000), 300.0, "a batch of 3", mistakes)


def merged(first: Tensor, log_first: Tensor, second: Tensor, log_second: Tensor) -> Tensor:
    return second.lerp(first, (log_first - log_second).sigmoid())


def check_merge_parts(answer: Answer) -> None:
    (first, second), logs = torch.randn(2, 3, 4), torch.randn(2, 3, 1)
    right = merged(first, logs[0], second, logs[1])
    mistakes = {
        "the parts do not count equally: each counts by its denominator": (first + second) / 2,
        "divide by the sum of both denominators": logs[0].exp() * first + logs[1].exp() * second,
    }
    same(answer(first, logs[0], second, logs[1]), right, "three queries", mistakes)
    same(answer(first, logs[0] + 100, second, logs[1] + 100), right, "large scores", atol=1e-4)
