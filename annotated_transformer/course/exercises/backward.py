"""The exercises of the chapter on the backward pass."""

import torch
from torch import Tensor
from torch.nn import functional as F

from annotated_transformer.course.exercises.grading import Answer, same
from annotated_transformer.course.i18n import tr


def gradient_of(function: Answer, x: Tensor, d_y: Tensor) -> Tensor:
    return torch.autograd.grad(function(x := x.clone().requires_grad_()), x, d_y)[0]


def rms(x: Tensor) -> Tensor:
    return F.rms_norm(x, x.shape[-1:], eps=0)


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


def check_lookup_backward(answer: Answer) -> None:
    table, ids, d_rows = torch.randn(6, 3), torch.tensor([3, 4, 5, 3, 1]), torch.randn(5, 3)
    right = gradient_of(lambda table: table[ids], table, d_rows)
    last = right.index_copy(0, ids[3:4], d_rows[3:4])
    mistakes = {"a token that occurs twice gets only its last gradient": last}
    same(answer(table, ids, d_rows), right, "five tokens, of which two are the same", mistakes)


def check_rms_backward(answer: Answer) -> None:
    x, d_y = torch.randn(2, 3, 5)
    right, r = gradient_of(rms, x, d_y), x.square().mean(-1, keepdim=True).sqrt()
    mistakes = {
        "that is the direct road alone; r depends on x too": d_y / r,
        "divide by r at the end": right * r,
        "no mean is taken away going forwards, so none is going back": right
        - d_y.mean(-1, keepdim=True) / r,
    }
    same(answer(x, d_y), right, "three rows of five numbers", mistakes)
