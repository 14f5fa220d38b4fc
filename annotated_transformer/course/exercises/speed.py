"""The exercises of the chapters on speed and scale."""

import math

import torch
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


def check_loss_gradient(answer: Answer) -> None:
    for label in (2, 0):
        with torch.enable_grad():
            logits = torch.randn(6, requires_grad=True)
            (right,) = torch.autograd.grad(F.cross_entropy(logits, torch.tensor(label)), logits)
        mistakes = {
            "the sign is reversed: it is p - q": -right,
            "subtract 1 at the label": logits.softmax(-1),
        }
        same(answer(logits.detach(), label), right, tr("label {label}", label=label), mistakes)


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


def check_update_loss(answer: Answer) -> None:
    mistakes = {
        "a mean of means gives the small micro-batch too much say": 3.0,
        "divide by the count of all tokens": 220.0,
    }
    same(answer([2.0, 4.0], [90, 10]), 2.2, "90 tokens at 2.0 and 10 at 4.0", mistakes)
    same(answer([1.0, 2.0, 5.0], [1, 2, 1]), 2.5, "three micro-batches")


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
