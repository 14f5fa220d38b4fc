"""The exercises of the appendix on PyTorch."""

import torch
from torch import nn

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same
from annotated_transformer.course.i18n import tr


def check_centre_rows(answer: Answer) -> None:
    for x in (torch.randn(3, 3), torch.randn(2, 4, 3)):
        mistakes = {
            "row i's mean was taken from column i; keep the axis, so that it is a column": (
                x - x.mean(dim=-1) if x.dim() == 2 else torch.empty(0)
            ),
            "that centres the columns; a row lies along the last axis": x - x.mean(-2, True),
            "that is one mean for the whole table; each row needs its own": x - x.mean(),
        }
        same(
            answer(x),
            x - x.mean(-1, True),
            tr("x of shape {shape}", shape=tuple(x.shape)),
            mistakes,
        )


def check_descend(answer: Answer) -> None:
    w = nn.Parameter(torch.tensor([1.0]))
    optimiser = torch.optim.SGD([w], lr=0.25)
    for _ in range(2):  # each step halves w
        answer(optimiser, (w**2).sum())
    if w.item() == 1:
        raise WrongAnswerError(
            "the weight has not moved; a step needs the gradient, so call `backward` and then "
            "`step`, and do not clear the gradient between them"
        )
    mistakes = {"the second step used the first one's gradient too; clear it": [-0.25]}
    same(w, torch.tensor([0.25]), "two steps on w², from w = 1 at a rate of 0.25", mistakes)
