"""Saying in words, and in the reader's language, why their code raised an exception."""

import difflib
import linecache
import re
import traceback
from types import FrameType
from types import SimpleNamespace as Weights

from torch import Tensor

from annotated_transformer.course.exercises.guarding import EndlessError, is_readers
from annotated_transformer.course.i18n import tr


def _tensors(frame: FrameType, line: str) -> dict[str, Tensor]:
    """The variables and the weights that `line` names."""
    found = dict(frame.f_locals)
    for name, value in frame.f_locals.items():
        if isinstance(value, Weights):
            found |= {f"{name}.{key}": part for key, part in vars(value).items()}
    return {
        name: value
        for name, value in found.items()
        if isinstance(value, Tensor) and re.search(rf"(?<![\w.]){re.escape(name)}\b", line)
    }


def _missing(error: AttributeError) -> str:
    if not isinstance(error.obj, Weights):
        kind = type(error.obj).__name__
        return tr("a {type} has nothing called `{name}`", type=kind, name=error.name)
    names = list(vars(error.obj))
    ranked = difflib.get_close_matches(error.name or "", names, len(names), cutoff=0)
    return tr(
        "these weights have no `{name}`; their names are {names}",
        name=error.name,
        names=", ".join(f"`{name}`" for name in ranked),
    )


def _cause(error: BaseException, line: str, tensors: dict[str, Tensor]) -> str:
    said = str(error)
    shapes = ", ".join(f"`{name}` {tuple(value.shape)}" for name, value in tensors.items())
    if isinstance(error, EndlessError | RecursionError):
        return tr("it does not end, so we stopped it; see that each round comes nearer to the end")
    if isinstance(error, AttributeError) and error.name:
        return _missing(error)
    if isinstance(error, NameError) and (name := re.search(r"'(\w+)'", said)):
        return tr("`{name}` is not defined; check its spelling, or import it", name=name[1])
    if isinstance(error, ZeroDivisionError):
        return tr("it divides by 0")
    if any(
        value.dim() > 2 and re.search(rf"\b{name}\.T\b", line) for name, value in tensors.items()
    ):
        return tr("`.T` reverses all the axes, the batch's too; `.mT` swaps only the last two")
    if re.search(r"requires grad|in-?place|out=", said):
        return tr(
            "no gradient can pass through this, so it would not train; make a new tensor, with "
            "PyTorch's own functions"
        )
    if isinstance(error, LookupError):
        return tr(
            "it asks for an index, an axis or a key that is not there"
        ) + f": {shapes}" * bool(shapes)
    if re.search("dtype|scalar type|[Bb]ool", said):
        types = ", ".join(f"`{name}` {value.dtype}" for name, value in tensors.items())
        return tr("the tensors' types do not suit this operation") + f": {types}" * bool(types)
    if isinstance(error, RuntimeError | ValueError) and re.search("size|shape|dim|unpack", said):
        return tr("the shapes do not fit together") + f": {shapes}" * bool(shapes)
    if isinstance(error, TypeError):
        return tr("something is given the wrong kind or number of arguments") + f" ({said})"
    return tr("Python stops with {kind}", kind=type(error).__name__) + f" ({said})"


def in_words(error: BaseException) -> str:
    """The cause and the place of an exception in the reader's code, or in using its result."""
    own = [place for place in traceback.walk_tb(error.__traceback__) if is_readers(place[0])]
    if not own:
        kind = tr("what the function returns is not of the kind that the exercise asks for")
        return f"{kind} ({error})"
    frame, number = own[-1]
    line = linecache.getline(frame.f_code.co_filename, number).strip()
    cause = _cause(error, line, _tensors(frame, line))
    return tr("at `{line}`, {cause}", line=line, cause=cause) if line else cause
