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
        sizes = {"case": tr(case), "found": tuple(tensor.shape), "right": tuple(shape)}
        fault = tr("for {case}, the shape is {found} and should be {right}", **sizes)
        raise WrongAnswerError(tr("{fault}: {hint}", fault=fault, hint=_misshapen(tensor, shape)))
    return tensor


def _misshapen(found: Tensor, shape: torch.Size) -> str:
    if found.dim() > len(shape):
        return tr("there is an axis too many, which broadcasting may have added")
    if found.dim() < len(shape):
        return tr("an axis is missing")
    if sorted(found.shape) == sorted(shape):
        return tr("the axes are in another order")
    return tr("an axis has another size, so a size may be read from the wrong one")


def _unequal(found: Tensor, wanted: Tensor, wrong: Tensor) -> str:
    """How two tensors of one shape differ."""
    gap, several = found - wanted, int((wanted != 0).sum()) > 1
    ratio = found.sum() / wanted.sum() + 0
    if not found.isfinite().all():
        return tr(
            "look for a division by 0, or for a power too large for a softmax that is not stable"
        )
    if found.allclose(-wanted, 1e-4, 1e-5):
        return tr("the sign is the other way round")
    if several and found.allclose(ratio * wanted, 1e-4, 1e-5):
        return tr("every number is {ratio} times what it should be", ratio=f"{ratio:.4g}")
    if several and gap.allclose(gap.mean(), 1e-4, 1e-5):
        return tr("every number is off by the same {gap}", gap=f"{gap.mean():.4g}")
    if found.flatten().sort().values.allclose(wanted.flatten().sort().values, 1e-4, 1e-5):
        return tr("the right numbers are there, but in other places, so look at the axes")
    if gap.abs().max() < 0.02 * wanted.abs().max():
        return tr("that is close, so look for a constant or a small term that differs")
    if not wrong.all():
        return tr("other entries are right, so see what is special about this one")
    return tr("work this case through by hand, and compare each step")


def same(
    found: Any,
    wanted: Any,
    case: str,
    mistakes: Mapping[str, Any] | None = None,
    atol: float = 1e-5,
) -> None:
    """`mistakes` maps what to tell the reader to the value that such a mistake would give."""
    tensor = shaped(found, wanted, case).double()

    def differs(other: Any) -> Tensor:
        return ~tensor.isclose(torch.as_tensor(other).double(), rtol=1e-4, atol=atol)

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
    fault = (
        tr("for {case}, entry {index} is {found} and should be {right}", **values)
        if index
        else tr("for {case}, the result is {found} and should be {right}", **values)
    )
    hint = _unequal(tensor, torch.as_tensor(wanted).detach().double(), wrong)
    raise WrongAnswerError(tr("{fault}: {hint}", fault=fault, hint=hint))
