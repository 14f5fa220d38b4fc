"""Comparing an answer with the right one, and with the usual wrong ones."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.course.i18n import tr

Answer = Callable[..., Any]


class WrongAnswerError(Exception):
    pass


def shaped(found: Any, wanted: Any, case: str) -> Tensor:
    """`found` as a tensor, if it is the right kind of thing."""
    if found is None:
        raise WrongAnswerError("the function returned nothing; is `return` missing?")
    if not isinstance(found, Tensor if isinstance(wanted, Tensor) else Tensor | int | float):
        kind = tr("a tensor") if isinstance(wanted, Tensor) else tr("a number")
        raise WrongAnswerError(
            tr("expected {kind}, but got a {type}", kind=kind, type=type(found).__name__)
        )
    tensor, shape = torch.as_tensor(found).detach(), torch.as_tensor(wanted).shape
    if tensor.shape != shape:
        raise WrongAnswerError(
            tr(
                "for {case}, the shape is {found} and should be {right}",
                case=tr(case),
                found=tuple(tensor.shape),
                right=tuple(shape),
            )
        )
    return tensor


def same(found: Any, wanted: Any, case: str, mistakes: Mapping[str, Any] | None = None) -> None:
    """`mistakes` maps what to tell the reader to the value that such a mistake would give."""
    tensor = shaped(found, wanted, case).double()

    def differs(other: Any) -> Tensor:
        return ~tensor.isclose(torch.as_tensor(other).double(), rtol=1e-4, atol=1e-5)

    wrong = differs(wanted)
    if not wrong.any():
        return
    for message, value in (mistakes or {}).items():
        if torch.as_tensor(value).shape == tensor.shape and not differs(value).any():
            raise WrongAnswerError(message)
    index = tuple(wrong.nonzero()[0].tolist())
    values = {
        "case": tr(case),
        "index": list(index),
        "found": f"{float(tensor[index]):.6g}",
        "right": f"{float(torch.as_tensor(wanted)[index]):.6g}",
    }
    raise WrongAnswerError(
        tr("for {case}, entry {index} is {found} and should be {right}", **values)
        if index
        else tr("for {case}, the result is {found} and should be {right}", **values)
    )
